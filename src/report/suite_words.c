#include "report/suite_words.h"

#include <math.h>

#include "base/map.h"
#include "base/text.h"
#include "report/findings.h"
#include "report/functions.h"
#include "report/history.h"
#include "report/readable.h"

static const char *tag_of(const struct suite_entry *entry)
{
    if (entry->standing == STANDING_FAILED)
        return "FAILED";
    if (entry->verdict != VERDICT_PASS)
        return verdict_heading(entry->verdict);
    if (entry->standing == STANDING_NEW)
        return "NEW";
    if (entry->standing == STANDING_GONE)
        return "GONE";
    if (!entry->finding)
        return "";
    return entry->finding->is_suspect ? "WARNING" : verdict_heading(VERDICT_PASS);
}

static const char *value_phrase(struct arena *arena, const struct measure *measure)
{
    if (!measure->has_value)
        return measure_phrase(arena, measure, "");
    return arena_strdup(arena, readable_value(measure->summary.centre, measure->row->traits.dimension).text);
}

struct suite_row suite_row_of(struct arena *arena, const struct suite_entry *entry)
{
    struct suite_row row = {{tag_of(entry), entry->name, "", "", "", "", "", ""}};
    const struct compared_figure *figure = entry->figure;
    if (entry->finding) {
        const struct limit *limit = entry->finding->limit;
        row.cells[SUITE_LIMIT] = arena_printf(arena, "%s%s", limit->is_max ? "" : "min ", limit->bound_text);
    }
    if (!figure)
        return row;
    const struct measure *newest = &figure->sides[entry->comparison.sides.count - 1];
    row.cells[SUITE_FIGURE] = figure_title(arena, figure);
    row.cells[SUITE_NEW] = value_phrase(arena, newest);
    row.cells[SUITE_TREND] = trend_phrase(arena, &entry->comparison, figure);
    if (newest == figure->sides)
        return row;
    row.cells[SUITE_OLD] = value_phrase(arena, figure->sides);
    row.cells[SUITE_CHANGE] = newest->obstacle ? "" : change_phrase(arena, newest->change);
    return row;
}

// The title of the figure that all rows show; NULL if they show several, or none.
static const char *only_figure(struct arena *arena, const struct suite_verdict *suite)
{
    const char *only = NULL;
    vec_each (entry, &suite->entries) {
        const char *title = entry->figure ? figure_title(arena, entry->figure) : only;
        if (only && !text_equal(title, only))
            return NULL;
        only = title;
    }
    return only;
}

struct suite_row suite_headings(struct arena *arena, const struct suite_verdict *suite)
{
    const struct suite_row all = {{"verdict", "benchmark", "figure", "old", suite->baseline ? "new" : "value",
                                   "change", "limit", "trend"}};
    struct suite_row headings = {0};
    vec_each (entry, &suite->entries) {
        const struct suite_row row = suite_row_of(arena, entry);
        for (size_t i = 0; i < SUITE_COLUMNS; i++)
            if (*row.cells[i])
                headings.cells[i] = all.cells[i];
    }
    if (only_figure(arena, suite))
        headings.cells[SUITE_FIGURE] = NULL;
    return headings;
}

const char *suite_title(struct arena *arena, const struct suite_verdict *suite)
{
    const char *figure = only_figure(arena, suite);
    const char *title =
        suite->baseline ? arena_printf(arena, "%s against %s", suite->name, suite->baseline) : suite->name;
    return figure ? arena_printf(arena, "%s, by %s", title, figure) : title;
}

enum kind {
    KIND_BROKEN,
    KIND_FAILED,
    KIND_UNJUDGED,
    KIND_INCONCLUSIVE,
    KIND_CHANGED,
    KIND_NEW,
    KIND_GONE,
    KIND_UNCHANGED,
    KIND_MEASURED
};

static enum kind kind_of(const struct suite_entry *entry)
{
    static const enum kind by_standing[] = {[STANDING_COMPARED] = KIND_CHANGED,
                                            [STANDING_MEASURED] = KIND_MEASURED,
                                            [STANDING_NEW] = KIND_NEW,
                                            [STANDING_GONE] = KIND_GONE,
                                            [STANDING_FAILED] = KIND_FAILED};
    static const enum kind by_verdict[] = {[VERDICT_INCONCLUSIVE] = KIND_INCONCLUSIVE,
                                           [VERDICT_CANNOT_JUDGE] = KIND_UNJUDGED,
                                           [VERDICT_BROKEN] = KIND_BROKEN};
    if (entry->is_unchanged)
        return KIND_UNCHANGED;
    if (entry->verdict == VERDICT_PASS || entry->standing == STANDING_FAILED)
        return by_standing[entry->standing];
    return by_verdict[entry->verdict];
}

const char *suite_count_phrase(struct arena *arena, const struct suite_verdict *suite, size_t first)
{
    static const char names[][24] = {[KIND_BROKEN] = "broken",
                                     [KIND_FAILED] = "failed",
                                     [KIND_UNJUDGED] = "not judged",
                                     [KIND_INCONCLUSIVE] = "inconclusive",
                                     [KIND_CHANGED] = "changed within limits",
                                     [KIND_NEW] = "new",
                                     [KIND_GONE] = "gone",
                                     [KIND_UNCHANGED] = "unchanged",
                                     [KIND_MEASURED] = "measured"};
    size_t counts[LENGTH(names)] = {0};
    string_vec parts = {0};
    for (size_t i = first; i < suite->ranking.count; i++)
        counts[kind_of(suite->ranking.items[i])]++;
    for (size_t kind = 0; kind < LENGTH(names); kind++)
        if (counts[kind])
            vec_push(arena, &parts, arena_printf(arena, "%zu %s", counts[kind], names[kind]));
    const size_t count = suite->ranking.count - first;
    return arena_printf(arena, "%zu %sbenchmark%s: %s", count, first ? "more " : "", count == 1 ? "" : "s",
                        text_join(arena, &parts, ", ", SIZE_MAX));
}

string_vec suite_entry_sentences(struct arena *arena, const struct suite_entry *entry)
{
    string_vec sentences = {0};
    if (entry->reason)
        vec_push(arena, &sentences, entry->reason);
    vec_each (finding, &entry->comparison.findings) {
        const bool is_in_row = finding == entry->finding && finding->verdict == VERDICT_BROKEN;
        if (finding->verdict != VERDICT_PASS && !is_in_row)
            vec_push(arena, &sentences, finding_sentence(arena, &entry->comparison, finding));
        if (finding->is_suspect)
            vec_push(arena, &sentences, finding_warning(arena, finding));
    }
    return sentences;
}

bool suite_entry_shows_functions(const struct suite_entry *entry)
{
    return !entry->is_unchanged && functions_have_changes(&entry->comparison);
}

struct shared_note {
    const char *text;
    string_vec names;
};

string_vec suite_notes(struct arena *arena, const struct suite_verdict *suite, size_t most)
{
    enum { NAMES_SHOWN = 3 };
    VEC(struct shared_note) shared = {0};
    struct map places = {0};
    size_t measured = 0;
    vec_each (ranked, &suite->ranking) {
        const struct suite_entry *entry = *ranked;
        const string_vec own =
            entry->comparison.sides.count ? comparison_notes(arena, &entry->comparison) : (string_vec){0};
        measured += entry->comparison.sides.count > 0;
        vec_each (note, &own) {
            const size_t place = map_intern_string(arena, &places, *note, shared.count);
            if (place >= shared.count)
                vec_push(arena, &shared, {.text = *note});
            vec_push(arena, &shared.items[place].names, entry->name);
        }
    }
    string_vec notes = suite->notes;
    notes.capacity = 0; // the suite's own stay as they are
    for (size_t i = 0; i < shared.count && i < most; i++) {
        const struct shared_note *note = &shared.items[i];
        vec_push(arena, &notes,
                 note->names.count == measured
                     ? note->text
                     : arena_printf(arena, "%s: %s", text_join(arena, &note->names, ", ", NAMES_SHOWN),
                                    note->text));
    }
    if (shared.count > most)
        vec_push(arena, &notes,
                 arena_printf(arena, "%zu more notes are in --format=json.", shared.count - most));
    return notes;
}
