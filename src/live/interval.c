#include "live/interval.h"

#include "tally/rows.h"
#include "tally/traits.h"

static row_vec totals_of(struct arena *arena, const struct tally *tally)
{
    struct units whole = {.aggregation = tally->units->aggregation};
    whole.aggregation.mode = AGGREGATE_ALL;
    vec_push(arena, &whole.list, {.id = ROW_ALL});
    const struct tally total = tally_make(arena, tally->plan, &whole, tally->readings, false);
    return rows_make(arena, &total, true);
}

struct board_interval interval_of(struct arena *arena, const struct result *result, const struct tally *tally,
                                  bool metric_only)
{
    struct board_interval interval = {.time = result->time,
                                      .division = result->division,
                                      .totals = result->rows,
                                      .rows = result->rows,
                                      .hides_zeros = tally->units->aggregation.hide_zeros,
                                      .metric_only = metric_only};
    vec_each (event, tally->plan->events) {
        interval.has_cgroups |= event->cgroup != NULL;
        if (traits_of_event(event).is_level)
            map_intern_string(arena, &interval.levels, event->name, 0);
    }
    // On whole CPUs, only the processes that ran are known.
    interval.omits_idle =
        interval.has_cgroups ? interval.hides_zeros : tally->plan->target->kind == TARGET_CPUS;
    // Only the result has the cgroups that were made since the plan.
    if (interval.has_cgroups)
        return interval;
    interval.totals = totals_of(arena, tally);
    if (interval.hides_zeros)
        interval.rows = rows_make(arena, tally, true);
    return interval;
}
