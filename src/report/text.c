#include "report/text.h"

#include <string.h>

#include "base/text.h"
#include "report/escape.h"
#include "report/findings.h"

void text_write_wrapped(const struct report *report, const char *text, size_t indent)
{
    const size_t room = report->columns > 2 * indent ? report->columns - indent - 1 : SIZE_MAX;
    for (const char *space; strlen(text) > room && (space = memrchr(text, ' ', room + 1)); text = space + 1)
        fprintf(report->out, "%.*s\n%*s", (int)(space - text), text, (int)indent, "");
    fprintf(report->out, "%s\n", text);
}

// A note's further lines are commands, which must stay whole to be copied.
void text_write_notes(const struct report *report, const string_vec *notes)
{
    struct arena scratch = {0};
    vec_each (note, notes) {
        const string_vec lines = text_split(&scratch, *note, "\n");
        fputc(' ', report->out);
        text_write_wrapped(report, escape_terminal(&scratch, lines.items[0]), 1);
        for (size_t i = 1; i < lines.count; i++)
            fprintf(report->out, " %s\n", escape_terminal(&scratch, lines.items[i]));
    }
    arena_free(&scratch);
}

void text_write_bar(const struct report *report, double share, int width)
{
    const char *filled = report->unicode ? "█" : "#", *empty = report->unicode ? "·" : ".";
    for (int i = 0; i < width; i++)
        fputs(i + 0.5 < share * width ? filled : empty, report->out);
}

enum colour text_verdict_colour(enum verdict verdict)
{
    static const enum colour colours[] = {
        [VERDICT_PASS] = COLOUR_GREEN,
        [VERDICT_INCONCLUSIVE] = COLOUR_YELLOW,
        [VERDICT_CANNOT_JUDGE] = COLOUR_MAGENTA,
        [VERDICT_BROKEN] = COLOUR_RED,
    };
    return colours[verdict];
}

void text_write_findings(const struct report *report, const struct comparison *comparison)
{
    struct arena scratch = {0};
    vec_each (finding, &comparison->findings)
        fprintf(report->out, " %s%s%s  %s\n", report_colour(report, text_verdict_colour(finding->verdict)),
                verdict_heading(finding->verdict), report_colour(report, COLOUR_OFF),
                escape_terminal(&scratch, finding_sentence(&scratch, comparison, finding)));
    vec_each (finding, &comparison->findings) {
        const char *warning = finding_warning(&scratch, finding);
        if (warning)
            fprintf(report->out, " %sWARNING%s  %s\n", report_colour(report, COLOUR_YELLOW),
                    report_colour(report, COLOUR_OFF), escape_terminal(&scratch, warning));
    }
    const string_vec notes = comparison_notes(&scratch, comparison);
    if (notes.count && comparison->findings.count)
        fputc('\n', report->out);
    text_write_notes(report, &notes);
    arena_free(&scratch);
}
