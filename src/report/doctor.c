#include "report/doctor.h"

#include "base/text.h"
#include "report/escape.h"
#include "report/text.h"

enum { TEXT_COLUMN = 25 };

void doctor_write(const struct report *report, const diagnosis_vec *diagnoses)
{
    static const char *const marks[] = {
        [HEALTH_FACT] = "",      [HEALTH_GOOD] = "ok",   [HEALTH_WARNING] = "note",
        [HEALTH_BLOCKED] = "no", [HEALTH_WRONG] = "BAD",
    };
    static const enum colour colours[] = {
        [HEALTH_FACT] = COLOUR_OFF,    [HEALTH_GOOD] = COLOUR_GREEN, [HEALTH_WARNING] = COLOUR_YELLOW,
        [HEALTH_BLOCKED] = COLOUR_RED, [HEALTH_WRONG] = COLOUR_RED,
    };
    struct arena scratch = {0};
    const char *section = NULL, *off = report_colour(report, COLOUR_OFF);
    vec_each (diagnosis, diagnoses) {
        if (!text_equal(section, diagnosis->section))
            fprintf(report->out, "%s%s%s%s\n", section ? "\n" : "", report_colour(report, COLOUR_BOLD),
                    diagnosis->section, off);
        section = diagnosis->section;
        fprintf(report->out, "  %s%-4s%s  %-16s ", report_colour(report, colours[diagnosis->health]),
                marks[diagnosis->health], off, diagnosis->topic);
        text_write_wrapped(report, escape_terminal(&scratch, diagnosis->text), TEXT_COLUMN);
    }
    arena_free(&scratch);
}
