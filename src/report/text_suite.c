#include "report/text_suite.h"

#include <sys/param.h>

#include "base/columns.h"
#include "base/text.h"
#include "report/escape.h"
#include "report/findings.h"
#include "report/functions.h"
#include "report/suite_words.h"
#include "report/text.h"

enum { GAP = 2, NARROWEST_NAME = 24, UNCHANGED_NAMED = 12, NOTES_SHOWN = 20 };

struct table {
    VEC(struct suite_row) rows; // the headings first
    size_t widths[SUITE_COLUMNS];
};

static void add_row(struct arena *arena, struct table *table, struct suite_row row)
{
    for (size_t i = 0; i < SUITE_COLUMNS; i++) {
        const bool is_shown = table->rows.count ? table->rows.items->cells[i] != NULL : row.cells[i] != NULL;
        row.cells[i] = is_shown ? escape_terminal(arena, row.cells[i]) : NULL;
        table->widths[i] = MAX(table->widths[i], is_shown ? columns_of(row.cells[i]) : 0);
    }
    vec_push(arena, &table->rows, row);
}

// Names give way to the terminal's width, as far as they stay recognisable.
static void fit(struct table *table, size_t columns)
{
    size_t others = 1;
    for (size_t i = 0; i < SUITE_COLUMNS; i++)
        others += i != SUITE_NAME && table->widths[i] ? table->widths[i] + GAP : 0;
    const size_t room = columns > others + NARROWEST_NAME ? columns - others : NARROWEST_NAME;
    if (columns)
        table->widths[SUITE_NAME] = MIN(table->widths[SUITE_NAME], room);
}

static void write_row(const struct report *report, struct arena *arena, const struct table *table,
                      size_t index, enum colour colour)
{
    size_t blanks = 1; // not written until something follows them
    for (size_t i = 0; i < SUITE_COLUMNS; i++) {
        if (!table->widths[i])
            continue;
        const char *cell = columns_shorten(arena, table->rows.items[index].cells[i], table->widths[i], "...");
        const size_t padding = table->widths[i] - columns_of(cell);
        const bool is_right = i == SUITE_OLD || i == SUITE_NEW, is_coloured = !index || i == SUITE_VERDICT;
        blanks += is_right ? padding : 0;
        if (*cell) {
            fprintf(report->out, "%*s%s%s%s", (int)blanks, "",
                    is_coloured ? report_colour(report, colour) : "", cell,
                    is_coloured ? report_colour(report, COLOUR_OFF) : "");
            blanks = 0;
        }
        blanks += GAP + (is_right ? 0 : padding);
    }
    fputc('\n', report->out);
}

static enum colour colour_of(const struct suite_entry *entry)
{
    if (entry->verdict != VERDICT_PASS)
        return text_verdict_colour(entry->verdict);
    if (entry->standing == STANDING_NEW || entry->standing == STANDING_GONE)
        return COLOUR_CYAN;
    return entry->finding && entry->finding->is_suspect ? COLOUR_YELLOW : COLOUR_GREEN;
}

static void write_table(const struct report *report, struct arena *arena, const struct suite_verdict *suite)
{
    struct table table = {0};
    string_vec unchanged = {0};
    add_row(arena, &table, suite_headings(arena, suite));
    vec_each (entry, &suite->ranking) {
        if ((*entry)->is_unchanged && !report->is_verbose)
            vec_push(arena, &unchanged, (*entry)->name);
        else
            add_row(arena, &table, suite_row_of(arena, *entry));
    }
    fit(&table, report->columns);
    for (size_t i = 0; table.rows.count > 1 && i < table.rows.count; i++)
        write_row(report, arena, &table, i, i ? colour_of(suite->ranking.items[i - 1]) : COLOUR_DIM);
    if (!unchanged.count)
        return;
    fprintf(report->out, "%s %s", table.rows.count > 1 ? "\n" : "", report_colour(report, COLOUR_DIM));
    const char *names = text_join(arena, &unchanged, ", ", UNCHANGED_NAMED);
    text_write_wrapped(report, escape_terminal(arena, arena_printf(arena, "Unchanged: %s", names)), 1);
    fputs(report_colour(report, COLOUR_OFF), report->out);
}

static void write_sentence(const struct report *report, struct arena *arena, const char *sentence)
{
    const string_vec lines = text_split(arena, sentence, "\n");
    fputs("   ", report->out);
    text_write_wrapped(report, escape_terminal(arena, lines.items[0]), 3);
    for (size_t i = 1; i < lines.count; i++)
        fprintf(report->out, "     %s\n", escape_terminal(arena, lines.items[i]));
}

static void write_details(const struct report *report, struct arena *arena, const struct suite_entry *entry)
{
    const string_vec sentences = suite_entry_sentences(arena, entry);
    if (sentences.count)
        fprintf(report->out, "\n %s%s%s\n", report_colour(report, COLOUR_BOLD),
                escape_terminal(arena, entry->name), report_colour(report, COLOUR_OFF));
    vec_each (sentence, &sentences)
        write_sentence(report, arena, *sentence);
    if (suite_entry_shows_functions(entry))
        functions_write_text(report, &entry->comparison, functions_top(report), entry->name);
}

static void write_last_line(const struct report *report, struct arena *arena,
                            const struct suite_verdict *suite)
{
    fputc(' ', report->out);
    if (suite->has_verdict)
        fprintf(report->out, "%s%s%s  ", report_colour(report, text_verdict_colour(suite->verdict)),
                verdict_heading(suite->verdict), report_colour(report, COLOUR_OFF));
    fprintf(report->out, "%s\n", suite_count_phrase(arena, suite, 0));
    if (suite->failure)
        write_sentence(report, arena, suite->failure);
}

void text_write_suite(const struct report *report, const struct suite_verdict *suite)
{
    struct arena scratch = {0};
    fprintf(report->out, "\n %s%s%s\n\n", report_colour(report, COLOUR_BOLD),
            escape_terminal(&scratch, suite_title(&scratch, suite)), report_colour(report, COLOUR_OFF));
    write_table(report, &scratch, suite);
    vec_each (entry, &suite->ranking)
        write_details(report, &scratch, *entry);
    const string_vec notes = suite_notes(&scratch, suite, NOTES_SHOWN);
    fputs(notes.count ? "\n" : "", report->out);
    text_write_notes(report, &notes);
    fputc('\n', report->out);
    write_last_line(report, &scratch, suite);
    fputc('\n', report->out);
    arena_free(&scratch);
}

static void write_remark(const struct report *report, struct arena *arena, const struct suite_entry *entry,
                         const char *sentence)
{
    fprintf(report->out, " %s%s%s  %s: %s\n", report_colour(report, colour_of(entry)),
            suite_row_of(arena, entry).cells[SUITE_VERDICT], report_colour(report, COLOUR_OFF),
            escape_terminal(arena, entry->name),
            escape_terminal(arena, text_split(arena, sentence, "\n").items[0]));
}

void text_write_suite_verdict(const struct report *report, const struct suite_verdict *suite)
{
    struct arena scratch = {0};
    vec_each (ranked, &suite->ranking) {
        const struct suite_entry *entry = *ranked;
        const string_vec sentences = suite_entry_sentences(&scratch, entry);
        if (entry->verdict == VERDICT_BROKEN)
            write_remark(report, &scratch, entry,
                         finding_sentence(&scratch, &entry->comparison, entry->finding));
        vec_each (sentence, &sentences)
            write_remark(report, &scratch, entry, *sentence);
    }
    write_last_line(report, &scratch, suite);
    arena_free(&scratch);
}
