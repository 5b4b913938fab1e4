// perf's text layout.
#include "report/text.h"

#include <locale.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "report/escape.h"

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
    for (int i = 0; i < width; i++)
        fputs(i + 0.5 < share * width ? (report->unicode ? "█" : "#") : (report->unicode ? "·" : "."),
              report->out);
}

static void write_title(const struct report *report, const struct result *result)
{
    struct arena scratch = {0};
    fprintf(report->out, "\n Performance counter stats for %s", escape_terminal(&scratch, result->title));
    if (result->within)
        fprintf(report->out, ", within %s", escape_terminal(&scratch, result->within));
    if (result->runs > 1)
        fprintf(report->out, " (%zu runs)", result->runs);
    fputs(":\n\n", report->out);
    arena_free(&scratch);
}

static void write_whole(const struct report *report, const struct result *result)
{
    write_title(report, result);
    text_write_rows(report, result);
    text_write_footer(report, result);
    if (result->profile)
        text_write_profile(report, result);
    if (result->notes->count) {
        text_write_notes(report, result->notes);
        fputc('\n', report->out);
    }
}

// Only text follows the user's locale, and only while it is being written.
static void write_text(const struct report *report, const struct result *result)
{
    const locale_t numeric =
        report->has_own_numbers ? newlocale(LC_NUMERIC_MASK, "", (locale_t)0) : (locale_t)0;
    const locale_t before = uselocale(numeric);
    if (isnan(result->time))
        write_whole(report, result);
    else
        text_write_rows(report, result);
    uselocale(before);
    if (numeric)
        freelocale(numeric);
}

const struct layout layout_text = {
    .name = "text",
    .write = write_text,
    .write_comparison = text_write_comparison,
    .is_perf = true,
    .has_notes = true,
    .can_stream = true,
};
