// The page of a suite: its verdict, a row for each benchmark, and the details of the worst that changed.
#include "base/text.h"
#include "report/findings.h"
#include "report/history.h"
#include "report/html.h"

// Details past the first few start folded, and past the limit a benchmark has only its row.
enum { DETAILS_OPEN = 3, DETAILS_MAX = 100, SPARKS = 16 };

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

static bool has_history(const struct suite_verdict *suite)
{
    vec_each (entry, &suite->entries)
        if (entry->comparison.history)
            return true;
    return false;
}

// A benchmark that no limit holds has not passed anything.
static bool has_verdict(const struct suite_entry *entry)
{
    return entry->finding || entry->verdict != VERDICT_PASS;
}

static void write_standing(const struct page *page, const struct suite_entry *entry)
{
    if (has_verdict(entry))
        html_write_badge(page, entry->verdict);
    if (entry->standing != STANDING_COMPARED && entry->standing != STANDING_MEASURED)
        html_put(page, "<b class=\"badge dim\">%s</b> ", standing_name(entry->standing));
}

static void write_values(const struct page *page, const struct suite_entry *entry)
{
    const size_t sides = entry->comparison.sides.count;
    const struct measure *first = entry->figure->sides, *last = &first[sides - 1];
    const bool is_gone = entry->standing == STANDING_GONE;
    if (sides > 1 && !last->obstacle)
        html_put(page, "<td class=\"number %s\">%s</td>", html_direction_class(last->direction),
                 change_phrase(page->arena, last->change));
    else
        html_put(page, "<td class=\"number dim\">%s</td>", sides > 1 ? "not comparable" : "");
    html_put(page, "<td class=\"dim\">%s</td><td class=\"number\">%s</td><td class=\"number\">%s</td>",
             figure_title(page->arena, entry->figure),
             sides > 1 || is_gone ? measure_phrase(page->arena, first, "±") : "",
             is_gone ? "" : measure_phrase(page->arena, last, "±"));
}

// The reason stands in place of the figures, unless there are some.
static const char *remark_of(struct arena *arena, const struct suite_entry *entry)
{
    if (entry->reason)
        return entry->reason;
    return entry->finding ? finding_sentence(arena, &entry->comparison, entry->finding) : "";
}

static void write_row(const struct page *page, const struct suite_verdict *suite, size_t rank,
                      bool with_trend)
{
    const struct suite_entry *entry = suite->ranking.items[rank];
    if (has_details(suite, rank))
        html_put(page, "<tr><td class=\"name\"><a href=\"#%s\">%s</a></td><td class=\"badges\">",
                 anchor_of(page->arena, rank), entry->name);
    else
        html_put(page, "<tr><td class=\"name\">%s</td><td class=\"badges\">", entry->name);
    write_standing(page, entry);
    html_put(page, "</td>");
    if (entry->figure)
        write_values(page, entry);
    else
        html_put(page, "<td class=\"name dim\" colspan=\"4\">%s</td>", remark_of(page->arena, entry));
    if (with_trend && entry->figure)
        html_put(page, "<td class=\"name trend\"><span class=\"sparks\">%s</span><small>%s</small></td>",
                 trend_sparkline(page->arena, &entry->comparison, entry->figure, SPARKS, true),
                 trend_phrase(page->arena, &entry->comparison, entry->figure));
    else if (with_trend)
        html_put(page, "<td></td>");
    html_put(page, "</tr>\n");
}

static void write_table(const struct page *page, const struct suite_verdict *suite, size_t first, size_t end)
{
    const bool with_trend = has_history(suite);
    html_put(
        page,
        "<div class=\"scroll\"><table>\n<tr><th>benchmark</th><th>verdict</th><th class=\"number\">%s</th>"
        "<th>figure</th><th class=\"number\">%s</th><th class=\"number\">%s</th>",
        suite->baseline ? "change" : "", suite->baseline ? "old" : "",
        suite->baseline ? "new" : "centre, spread");
    fputs(with_trend ? "<th>trend</th></tr>\n" : "</tr>\n", page->out);
    for (size_t rank = first; rank < end; rank++)
        write_row(page, suite, rank, with_trend);
    html_put(page, "</table></div>\n");
}

static void write_details(const struct page *page, const struct suite_entry *entry, size_t rank)
{
    const struct comparison *comparison = &entry->comparison;
    html_put(page, "<details class=\"benchmark\" id=\"%s\"%s><summary><b>%s</b> ",
             anchor_of(page->arena, rank), rank < DETAILS_OPEN ? " open" : "", entry->name);
    write_standing(page, entry);
    html_put(page, "</summary>\n");
    if (entry->reason)
        html_put(page, "<p>%s</p>\n", entry->reason);
    if (comparison->sides.count) {
        const string_vec notes = comparison_notes(page->arena, comparison);
        html_write_findings(page, comparison);
        html_write_charts(page, comparison, DETAIL_BRIEF);
        html_write_notes(page, &notes);
    }
    html_put(page, "</details>\n");
}

// "2 broken, 7 pass", worst first.
static const char *tally_phrase(struct arena *arena, const struct suite_verdict *suite)
{
    size_t counts[VERDICT_BROKEN + 1] = {0};
    vec_each (entry, &suite->entries)
        counts[entry->verdict] += has_verdict(entry);
    string_vec parts = {0};
    vec_push(arena, &parts, html_counted(arena, suite->entries.count, "benchmark"));
    for (size_t verdict = LENGTH(counts); verdict--;)
        if (counts[verdict])
            vec_push(arena, &parts,
                     arena_printf(arena, "%zu %s", counts[verdict],
                                  text_lower(arena, verdict_heading((enum verdict)verdict))));
    return text_join(arena, &parts, " · ", SIZE_MAX);
}

static void write_tables(const struct page *page, const struct suite_verdict *suite)
{
    const size_t count = suite->ranking.count;
    size_t changed = 0;
    vec_each (entry, &suite->ranking)
        changed += !(*entry)->is_unchanged;
    if (changed)
        write_table(page, suite, 0, changed);
    if (changed < count) {
        html_put(page, "<details class=\"folded\"><summary>%s</summary>\n",
                 html_counted(page->arena, count - changed, "unchanged benchmark"));
        write_table(page, suite, changed, count);
        html_put(page, "</details>\n");
    }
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
    html_begin(&page, "Suite",
               suite->baseline ? arena_printf(&scratch, "%s against %s", suite->name, suite->baseline)
                               : suite->name);
    if (suite->has_verdict) {
        html_begin_verdict(&page, suite->verdict);
        html_put(&page, "<p>%s</p></div>\n", suite->failure ? suite->failure : tally_phrase(&scratch, suite));
    }
    write_tables(&page, suite);
    write_all_details(&page, suite);
    html_end(&page, &suite->notes);
    arena_free(&scratch);
}
