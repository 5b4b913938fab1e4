// The page of a suite: its verdict, a row for each benchmark, and the details of the worst that changed.
#include "report/history.h"
#include "report/html.h"
#include "report/suite_words.h"

// Details past the first few start folded, and past the limit a benchmark has only its row.
enum { DETAILS_OPEN = 3, DETAILS_MAX = 100, NOTES_MAX = 50, SPARKS = 16 };

// What matters most comes first, where a narrow screen shows it.
static const enum suite_column columns[] = {SUITE_NAME,   SUITE_VERDICT, SUITE_CHANGE, SUITE_LIMIT,
                                            SUITE_FIGURE, SUITE_OLD,     SUITE_NEW,    SUITE_TREND};

static bool has_more_to_say(const struct suite_entry *entry)
{
    return !entry->is_unchanged && (entry->reason || entry->finding || entry->comparison.sides.count > 1);
}

static bool has_details(const struct suite_verdict *suite, size_t rank)
{
    return rank < DETAILS_MAX && has_more_to_say(suite->ranking.items[rank]);
}

static const char *anchor_of(struct arena *arena, size_t rank)
{
    return arena_printf(arena, "benchmark-%zu", rank + 1);
}

static const char *column_class(enum suite_column column)
{
    static const enum_name classes[] = {
        [SUITE_VERDICT] = "tag",      [SUITE_NAME] = "name",        [SUITE_FIGURE] = "dim",
        [SUITE_OLD] = "number",       [SUITE_NEW] = "number",       [SUITE_CHANGE] = "number",
        [SUITE_LIMIT] = "number dim", [SUITE_TREND] = "name trend",
    };
    return classes[column];
}

static const char *tag_class(const struct suite_entry *entry)
{
    if (entry->verdict != VERDICT_PASS)
        return html_verdict_class(entry->verdict);
    if (entry->standing == STANDING_NEW || entry->standing == STANDING_GONE)
        return "dim";
    return entry->finding && entry->finding->is_suspect ? "doubt" : "good";
}

static void write_tag(const struct page *page, const struct suite_entry *entry, const char *tag)
{
    if (*tag)
        html_put(page, "<b class=\"badge %s\">%s</b>", tag_class(entry), tag);
}

static void write_cell(const struct page *page, const struct suite_verdict *suite, size_t rank,
                       enum suite_column column, const char *text)
{
    const struct suite_entry *entry = suite->ranking.items[rank];
    const struct comparison *comparison = &entry->comparison;
    html_put(page, "<td class=\"%s\">", column_class(column));
    if (column == SUITE_VERDICT)
        write_tag(page, entry, text);
    else if (column == SUITE_NAME && has_details(suite, rank))
        html_put(page, "<a href=\"#%s\">%s</a>", anchor_of(page->arena, rank), text);
    else if (column == SUITE_CHANGE && *text)
        html_put(page, "<span class=\"%s\">%s</span>",
                 html_direction_class(entry->figure->sides[comparison->sides.count - 1].direction), text);
    else if (column == SUITE_TREND && *text)
        html_put(page, "<span class=\"sparks\">%s</span><small>%s</small>",
                 trend_sparkline(page->arena, comparison, entry->figure, SPARKS, true), text);
    else
        html_put(page, "%s", text);
    html_put(page, "</td>");
}

static void write_table(const struct page *page, const struct suite_verdict *suite, size_t first, size_t end)
{
    const struct suite_row headings = suite_headings(page->arena, suite);
    html_put(page, "<div class=\"scroll\"><table>\n<tr>");
    for (size_t i = 0; i < LENGTH(columns); i++)
        if (headings.cells[columns[i]])
            html_put(page, "<th class=\"%s\">%s</th>", column_class(columns[i]), headings.cells[columns[i]]);
    for (size_t rank = first; rank < end; rank++) {
        const struct suite_row row = suite_row_of(page->arena, suite->ranking.items[rank]);
        html_put(page, "</tr>\n<tr>");
        for (size_t i = 0; i < LENGTH(columns); i++)
            if (headings.cells[columns[i]])
                write_cell(page, suite, rank, columns[i], row.cells[columns[i]]);
    }
    html_put(page, "</tr>\n</table></div>\n");
}

static void write_tables(const struct page *page, const struct suite_verdict *suite)
{
    const size_t count = suite->ranking.count;
    size_t changed = 0;
    vec_each (entry, &suite->ranking)
        changed += !(*entry)->is_unchanged;
    if (changed)
        write_table(page, suite, 0, changed);
    if (changed == count)
        return;
    html_put(page, "<details class=\"folded\"><summary>%s</summary>\n",
             html_counted(page->arena, count - changed, "unchanged benchmark"));
    write_table(page, suite, changed, count);
    html_put(page, "</details>\n");
}

static void write_details(const struct page *page, const struct suite_entry *entry, size_t rank)
{
    html_put(page, "<details class=\"benchmark\" id=\"%s\"%s><summary><b>%s</b> ",
             anchor_of(page->arena, rank), rank < DETAILS_OPEN || entry->reason ? " open" : "", entry->name);
    write_tag(page, entry, suite_row_of(page->arena, entry).cells[SUITE_VERDICT]);
    html_put(page, "</summary>\n");
    if (entry->reason)
        html_write_lines(page, "p", entry->reason);
    if (entry->comparison.sides.count && entry->standing != STANDING_FAILED) {
        html_write_findings(page, &entry->comparison);
        html_write_charts(page, &entry->comparison, DETAIL_BRIEF);
    }
    html_put(page, "</details>\n");
}

static void write_all_details(const struct page *page, const struct suite_verdict *suite)
{
    size_t wanted = 0, shown = 0;
    for (size_t rank = 0; rank < suite->ranking.count; rank++) {
        wanted += has_more_to_say(suite->ranking.items[rank]);
        if (!has_details(suite, rank))
            continue;
        if (!shown++)
            html_put(page, "<h2>Details</h2>\n");
        write_details(page, suite->ranking.items[rank], rank);
    }
    html_write_rest(page, wanted, shown, "more benchmark");
}

void html_write_suite(const struct report *report, const struct suite_verdict *suite)
{
    struct arena scratch = {0};
    const struct page page = {report->out, &scratch};
    html_begin(&page, "Suite", suite_title(&scratch, suite));
    if (suite->has_verdict) {
        html_begin_verdict(&page, suite->verdict);
        html_write_lines(&page, "p",
                         suite->failure ? suite->failure : suite_count_phrase(&scratch, suite, 0));
        html_put(&page, "</div>\n");
    }
    write_tables(&page, suite);
    write_all_details(&page, suite);
    const string_vec notes = suite_notes(&scratch, suite, NOTES_MAX);
    html_end(&page, &notes);
    arena_free(&scratch);
}
