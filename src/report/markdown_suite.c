// A suite's verdict for a pull request's comment, which GitHub limits to 65,536 characters.
#include "report/markdown.h"

#include <stdlib.h>

#include "base/columns.h"
#include "base/text.h"
#include "report/escape.h"
#include "report/findings.h"
#include "report/functions.h"
#include "report/suite_words.h"

enum {
    ROWS_SHOWN = 100,
    DETAILS_SHOWN = 10,
    NOTES_SHOWN = 5,
    CELL_WIDTH = 80,
    SENTENCE_WIDTH = 400,
    SENTENCES_SHOWN = 3
};

static void write_row(FILE *out, struct arena *arena, const struct suite_row *headings,
                      const struct suite_row *row, bool is_loud)
{
    for (size_t i = 0; i < SUITE_COLUMNS; i++) {
        if (!headings->cells[i])
            continue;
        if (i == SUITE_VERDICT && is_loud)
            fprintf(out, "| **%s** ", row->cells[i]);
        else
            markdown_write_cell(out, columns_shorten(arena, row->cells[i], CELL_WIDTH, "..."));
    }
    fputs("|\n", out);
}

// Of the ranking's entries from `first` to before `end`.
static void write_table(FILE *out, struct arena *arena, const struct suite_verdict *suite, size_t first,
                        size_t end)
{
    const struct suite_row headings = suite_headings(arena, suite);
    fputc('\n', out);
    write_row(out, arena, &headings, &headings, false);
    for (size_t i = 0; i < SUITE_COLUMNS; i++)
        if (headings.cells[i])
            fputs(i >= SUITE_OLD && i <= SUITE_LIMIT ? "|--:" : "|---", out);
    fputs("|\n", out);
    for (size_t i = first; i < end; i++) {
        const struct suite_entry *entry = suite->ranking.items[i];
        const struct suite_row row = suite_row_of(arena, entry);
        write_row(out, arena, &headings, &row, entry->verdict != VERDICT_PASS);
    }
}

// A program's words are indented as code, in which nothing is markup.
static void write_sentence(FILE *out, struct arena *arena, const char *sentence)
{
    const string_vec lines = text_split(arena, sentence, "\n");
    fputc('\n', out);
    markdown_write_paragraph(out, columns_shorten(arena, lines.items[0], SENTENCE_WIDTH, "..."));
    for (size_t i = 1; i < lines.count; i++)
        fprintf(out, "%s    %s\n", i == 1 ? "\n" : "", escape_terminal(arena, lines.items[i]));
}

// False if there are none.
static bool write_details(const struct report *report, struct arena *arena, const struct suite_entry *entry)
{
    FILE *out = report->out;
    const bool has_functions = suite_entry_shows_functions(entry);
    const string_vec sentences = suite_entry_sentences(arena, entry);
    if (sentences.count)
        markdown_write_title(out, columns_shorten(arena, entry->name, CELL_WIDTH, "..."));
    for (size_t i = 0; i < sentences.count && i < SENTENCES_SHOWN; i++)
        write_sentence(out, arena, sentences.items[i]);
    if (has_functions)
        functions_write_markdown(out, &entry->comparison, functions_top(report),
                                 columns_shorten(arena, entry->name, CELL_WIDTH, "..."));
    return sentences.count || has_functions;
}

static void write_heading(FILE *out, struct arena *arena, const struct suite_verdict *suite)
{
    fprintf(out, "### %s%s", suite->has_verdict ? verdict_heading(suite->verdict) : "",
            suite->has_verdict ? ": " : "");
    markdown_write_paragraph(out, suite_title(arena, suite));
    fprintf(out, "\n%s.\n", suite_count_phrase(arena, suite, 0));
    if (suite->failure)
        write_sentence(out, arena, suite->failure);
}

void markdown_write_suite(const struct report *report, const struct suite_verdict *suite)
{
    FILE *out = report->out;
    struct arena scratch = {0};
    const size_t count = suite->ranking.count, shown = count < ROWS_SHOWN ? count : ROWS_SHOWN;
    size_t open = 0, detailed = 0;
    while (open < shown && !suite->ranking.items[open]->is_unchanged)
        open++;
    write_heading(out, &scratch, suite);
    if (open)
        write_table(out, &scratch, suite, 0, open);
    for (size_t i = 0; i < open && detailed < DETAILS_SHOWN; i++)
        detailed += write_details(report, &scratch, suite->ranking.items[i]);
    if (open < shown) {
        fprintf(out, "\n<details><summary>%zu unchanged</summary>\n", count - open);
        write_table(out, &scratch, suite, open, shown);
        fputs("\n</details>\n", out);
    }
    if (shown < count)
        fprintf(out, "\nNot shown, and in `--format=json`: %s.\n",
                suite_count_phrase(&scratch, suite, shown));
    const string_vec notes = suite_notes(&scratch, suite, NOTES_SHOWN);
    markdown_write_notes(out, &notes);
    arena_free(&scratch);
}
