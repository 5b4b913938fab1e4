// Makes the merged result from what was gathered: its rows, its title and its notes.
#include "merge/merge.h"

#include <math.h>

#include "base/notes.h"
#include "base/text.h"
#include "merge/lag.h"
#include "merge/ranks.h"
#include "merge/totals.h"
#include "tally/shares.h"

enum { NAMED_MAX = 6, FILE_NOTES_MAX = 8 };

enum summary { SUMMARY_LEAST, SUMMARY_MEAN, SUMMARY_MOST, SUMMARIES };

// Returns how many entries there are.
static size_t link_entries(struct merger *merger)
{
    size_t count = 0;
    vec_each (file, &merger->files)
        vec_each (entry, &file->entries)
            merger->figures.items[entry->figure].entries.capacity++;
    vec_each (figure, &merger->figures) {
        figure->entries.items = arena_array(merger->arena, const struct entry *, figure->entries.capacity);
        count += figure->entries.capacity;
    }
    vec_each (file, &merger->files) {
        vec_each (entry, &file->entries) {
            entry->file = file;
            vec_push(merger->arena, &merger->figures.items[entry->figure].entries, entry);
        }
    }
    return count;
}

// With the texts of `like`, and none of its numbers.
static struct row row_in(struct arena *arena, const char *scope, const struct row *like, struct addend value)
{
    struct row row = *like;
    if (!text_equal(scope, ROW_ALL))
        row.key.scope = row_scope_within(arena, scope, like->key.scope);
    row.value = value.value;
    row.status = value.status;
    row.noise_percent = row.running_percent = row.display.share_percent = NAN;
    row.samples = (double_vec){0};
    row.recipe = NULL;
    row.spread = NULL;
    row.display.perf_id = scope;
    row.display.alarm = ALARM_NONE;
    row.display.is_marginal = false;
    row.display.places = 1;
    row.display.run_time = NAN;
    return row;
}

static struct row merged_row(struct arena *arena, const char *scope, const struct merge_figure *figure,
                             const struct merged_figure *merged, struct addend value)
{
    struct row row = row_in(arena, scope, figure->first, value);
    row.display.follows_event = figure->follows_event;
    if (value.status == STATUS_SCALED)
        row.running_percent = merged->running_percent;
    else if (value.status == STATUS_COUNTED)
        row.running_percent = 100;
    return row;
}

static struct row total_row(struct arena *arena, const struct merge_figure *figure,
                            const struct merged_figure *merged)
{
    struct row row = merged_row(arena, ROW_ALL, figure, merged, merged->total);
    row.spread = &merged->spread;
    if (status_has_value(row.status)) {
        row.display.run_time = merged->run_time;
        row.display.places = merged->places;
    }
    return row;
}

// A row cannot say that it is the mean of only some files, so then it has no value.
static struct row summary_row(const struct merger *merger, const struct merge_figure *figure,
                              const struct merged_figure *merged, enum summary summary)
{
    static const char scopes[SUMMARIES][8] = {"least", "mean", "most"};
    const struct spread *spread = &merged->spread;
    const double values[SUMMARIES] = {spread->least, spread->mean, spread->most};
    struct addend value = {values[summary], spread->status};
    if (spread->files != merger->files.count)
        value = (struct addend){NAN, status_worse(merged->total.status, STATUS_NOT_COUNTED)};
    return merged_row(merger->arena, scopes[summary], figure, merged, value);
}

static struct row file_row(struct arena *arena, const struct entry *entry)
{
    struct row row =
        row_in(arena, entry->file->facts.scope, entry->like, (struct addend){entry->value, entry->status});
    row.noise_percent = entry->noise_percent;
    row.running_percent = entry->running_percent;
    row.display.run_time = entry->run_time;
    row.display.places = entry->places;
    row.display.share_percent = entry->share_percent;
    row.display.alarm = entry->alarm;
    return row;
}

static row_vec make_rows(const struct merger *merger, struct merged_figure *merged, size_t entries)
{
    struct arena *arena = merger->arena;
    const size_t figures = merger->figures.count;
    row_vec rows = {.capacity = (1 + SUMMARIES) * figures + entries};
    rows.items = arena_array(arena, struct row, rows.capacity);
    for (size_t i = 0; i < figures; i++)
        vec_push(arena, &rows, total_row(arena, &merger->figures.items[i], &merged[i]));
    shares_withdraw_impossible(&rows);
    for (size_t i = 0; i < figures; i++)
        if (rows.items[i].display.is_impossible)
            merged[i].obstacle = "the totals give a share outside 0 to 100%";
    for (enum summary summary = 0; summary < SUMMARIES; summary++)
        for (size_t i = 0; i < figures; i++)
            vec_push(arena, &rows, summary_row(merger, &merger->figures.items[i], &merged[i], summary));
    vec_each (file, &merger->files)
        vec_each (entry, &file->entries)
            vec_push(arena, &rows, file_row(arena, entry));
    return rows;
}

// One note for each obstacle, with all the figures that it stops.
static void note_obstacles(const struct merger *merger, const struct merged_figure *merged,
                           struct notes *notes)
{
    struct arena *arena = merger->arena;
    struct map places = {0};
    VEC(struct stopped {
        const char *obstacle;
        string_vec labels;
    }) all = {0};
    for (size_t i = 0; i < merger->figures.count; i++) {
        if (!merged[i].obstacle)
            continue;
        const size_t place = map_intern_string(arena, &places, merged[i].obstacle, all.count);
        if (place == all.count)
            vec_push(arena, &all, {.obstacle = merged[i].obstacle});
        vec_push(arena, &all.items[place].labels, row_label(arena, &merger->figures.items[i].first->key));
    }
    vec_each (stopped, &all)
        notes_add(notes, "No total for %s: %s.", text_join(arena, &stopped->labels, ", ", NAMED_MAX),
                  stopped->obstacle);
}

static void note_method(const struct merger *merger, const struct merged_figure *merged, struct notes *notes)
{
    for (size_t i = 0; i < merger->figures.count; i++)
        if (merged[i].skips_repeats && status_has_value(merged[i].total.status))
            notes_add(notes,
                      "Where files counted a whole host at the same time, totals take only the longest.");
    if (merger->has_means)
        notes_add(notes, "A file of several runs counts with its means.");
    if (merger->has_functions)
        notes_add(notes, "Profiles and function tables are not merged; each file keeps its own.");
}

// A note that only some files have is not about the totals, so it names one of them.
static void pass_on_notes(const struct merger *merger, struct notes *notes)
{
    size_t partial = 0;
    vec_each (note, &merger->notes) {
        if (note->files >= merger->files.count)
            notes_add(notes, "In each file: %s", note->text);
        else if (partial++ >= FILE_NOTES_MAX)
            continue;
        else if (note->files == 1)
            notes_add(notes, "In %s: %s", note->first_path, note->text);
        else
            notes_add(notes, "In %s and %zu more: %s", note->first_path, note->files - 1, note->text);
    }
    if (partial > FILE_NOTES_MAX)
        notes_add(notes, "Other notes in the files: %zu.", partial - FILE_NOTES_MAX);
}

static const char *title_of(const struct merger *merger, size_t hosts)
{
    struct arena *arena = merger->arena;
    const struct rank *rank = &merger->files.items[0].facts.rank;
    const size_t files = merger->files.count;
    const uintmax_t size = rank->size ? rank->size : files + merger->empty_paths.count;
    const char *part = size > files ? arena_printf(arena, " of %ju", size) : "";
    const char *plural = hosts > 1 ? "s" : "";
    const char *where = hosts ? arena_printf(arena, " on %zu host%s", hosts, plural) : "";
    return arena_printf(arena, "%s%s, %zu%s %s%s", merger->common.title,
                        merger->commands_differ ? " and others" : "", files, part,
                        rank->is_known ? "ranks" : "files", where);
}

static struct result header_of(const struct merger *merger, size_t hosts, const struct lag *lag)
{
    struct merged_facts *facts = arena_new(merger->arena, struct merged_facts);
    facts->lagging = lag->file ? lag->file->facts.scope : NULL;
    vec_each (file, &merger->files)
        vec_push(merger->arena, &facts->files, file->facts);
    const struct result *common = &merger->common;
    return (struct result){
        .started = common->started,
        .host = common->host,
        .labels = common->labels,
        .name = common->name,
        .command = merger->commands_differ ? (string_vec){0} : common->command,
        .title = title_of(merger, hosts),
        .within = common->within,
        // So that no comparison takes the totals for one run's counts.
        .coverage = arena_printf(merger->arena, "%s, in %zu files", common->coverage, merger->files.count),
        .input = common->input,
        .status = common->status,
        .options = common->options,
        .named = common->named,
        .machine = common->machine,
        .division = BY_FILE,
        .runs = 1,
        .time = NAN,
        .merged = facts,
        .is_stored = true,
    };
}

struct result merger_finish(struct merger *merger)
{
    struct arena *arena = merger->arena;
    ranks_arrange(merger);
    const size_t entries = link_entries(merger);
    const struct hosts hosts = hosts_survey(merger);
    struct merged_figure *merged = arena_array(arena, struct merged_figure, merger->figures.count);
    for (size_t i = 0; i < merger->figures.count; i++)
        merged[i] = totals_of(merger, &hosts, &merger->figures.items[i]);
    // In a job that is not whole, the others may only have waited for what went wrong.
    const char *failure = ranks_failure(merger);
    const struct lag lag = failure ? (struct lag){0} : lag_find(merger, &hosts);
    struct result result = header_of(merger, hosts.count, &lag);
    result.failure = failure;
    result.rows = make_rows(merger, merged, entries);
    struct notes *notes = arena_new(arena, struct notes);
    notes->arena = arena;
    if (lag.sentence)
        notes_add(notes, "%s", lag.sentence);
    note_obstacles(merger, merged, notes);
    note_method(merger, merged, notes);
    pass_on_notes(merger, notes);
    result.notes = &notes->lines;
    return result;
}
