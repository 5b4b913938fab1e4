#include "report/totals.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"

// How many totals are kept for rows that are hidden or gone, such as those of idle or ended threads.
enum { ABSENT_MAX = 10000 };

static const struct running_total *find(const struct totals *totals, const char *labels)
{
    const size_t index = map_find_string(&totals->by_labels, labels);
    return index == NO_INDEX ? NULL : &totals->list.items[index];
}

static void keep(struct totals *totals, struct running_total total)
{
    struct arena *arena = &totals->arena;
    total.name.family = arena_strdup(arena, total.name.family);
    total.name.labels = arena_strdup(arena, total.name.labels);
    map_intern_string(arena, &totals->by_labels, total.name.labels, totals->list.count);
    vec_push(arena, &totals->list, total);
}

// An event may be counted twice, as with two filters.
static const char *unique_labels(struct arena *arena, const struct totals *totals, const char *labels)
{
    const char *unique = labels;
    for (size_t occurrence = 2; find(totals, unique); occurrence++)
        unique = arena_printf(arena, "%s,occurrence=\"%zu\"", labels, occurrence);
    return unique;
}

static void add_row(struct totals *totals, const struct totals *before, struct prometheus_name name,
                    const struct row *row, bool is_interval)
{
    const bool sums = is_interval && name.is_counter;
    const struct running_total *earlier = sums ? find(before, name.labels) : NULL;
    struct running_total total = {.values = {NAN, NAN, NAN}, .uncounted_seconds = sums ? 0 : NAN};
    static_assert(STATUSES_WITH_VALUE == 3, "each starts as NAN");
    if (earlier && earlier->name.is_counter)
        total = *earlier;
    total.name = name;
    total.status = name.is_counter && row->value < 0 ? STATUS_NOT_COUNTED : row->status;
    total.running_percent = row->running_percent;
    total.noise_percent = row->noise_percent;
    if (status_has_value(total.status)) {
        double *value = &total.values[total.status];
        *value = (isnan(*value) ? 0 : *value) + row->value * name.to_base;
    } else {
        total.uncounted_seconds += totals->duration;
    }
    keep(totals, total);
}

// Beside its parts, an event's total would be counted twice by sum(). A summary repeats its intervals, and
// with other estimates its counts could be lower.
static bool is_shown(const struct result *result, const struct row *row, bool follows_intervals)
{
    if (row_is_implied_rate(row) || (row->key.kind == ROW_EVENT && row->display.role == ROLE_TOTAL))
        return false;
    return !(result->is_summary && follows_intervals) || row->origin == ROW_FOOTER;
}

static void add_rows(struct totals *totals, const struct totals *before, const struct result *result)
{
    struct arena scratch = {0};
    bool whole_has_value = false;
    vec_each (original, &result->rows) {
        struct row row = *original;
        const bool is_event = row.key.kind == ROW_EVENT;
        if (is_event && row.display.role != ROLE_PART)
            whole_has_value = row.display.role == ROLE_TOTAL && status_has_value(row.status);
        if (!is_shown(result, &row, before->time > 0))
            continue;
        // The task never ran on that core type.
        if (is_event && row.display.role == ROLE_PART && whole_has_value && !status_has_value(row.status)) {
            row.status = STATUS_COUNTED;
            row.value = 0;
        }
        struct prometheus_name name = prometheus_name_of(&scratch, result, &row);
        name.labels = unique_labels(&scratch, totals, name.labels);
        add_row(totals, before, name, &row, !isnan(result->time));
    }
    arena_free(&scratch);
}

// They go last, so the list is in the order in which its figures last had a row.
static void keep_absent(struct totals *totals, const struct totals *before, bool with_gauges)
{
    vec_each (total, &before->list) {
        if (totals->list.count >= totals->most_rows + ABSENT_MAX)
            return;
        if ((with_gauges || total->name.is_counter) && !find(totals, total->name.labels))
            keep(totals, *total);
    }
}

double totals_gap(double earlier_end, const struct result *result)
{
    const double rounding = 1e-6, since = result->time - earlier_end;
    // Older files do not tell the duration.
    const double gap = result->duration > 0 ? since - result->duration : MIN(0, since);
    return fabs(gap) < rounding ? 0 : gap;
}

struct totals totals_add(struct totals before, const struct result *result)
{
    struct totals totals = {.most_rows = MAX(before.most_rows, result->rows.count),
                            .time = before.time,
                            .duration = before.duration,
                            .ended_us = before.ended_us,
                            .missing_seconds = before.missing_seconds};
    if (!isnan(result->time)) {
        totals.time = result->time;
        // Older files do not tell it.
        totals.duration = result->duration > 0 ? result->duration : MAX(result->time - before.time, 0);
        totals.ended_us = result->ended_us;
        totals.missing_seconds += MAX(totals_gap(before.time, result), 0);
    }
    add_rows(&totals, &before, result);
    keep_absent(&totals, &before, result->is_summary);
    arena_free(&before.arena);
    return totals;
}
