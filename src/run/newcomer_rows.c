#include "run/newcomer_rows.h"

#include "base/text.h"
#include "machine/cgroup.h"
#include "run/probed_files.h"
#include "tally/rows.h"
#include "tally/series.h"

static size_t twin_of(const struct plan *own, const struct counter *counter, const struct plan *plan)
{
    const struct event *event = plan_event_of(own, counter);
    for (size_t i = 0; event && i < plan->counters.count; i++) {
        const struct counter *other = &plan->counters.items[i];
        const struct event *twin = plan_event_of(plan, other);
        if (twin && text_equal(twin->id, event->id) && text_equal(twin->name, event->name) &&
            other->source == counter->source && other->encoding.pmu == counter->encoding.pmu)
            return i;
    }
    return NO_INDEX;
}

struct newcomer_rows newcomer_rows_new(const struct request *request, const struct units *units)
{
    const struct plan *plan = request->newcomers.plan;
    size_t *twins = plan ? arena_array(request->arena, size_t, plan->counters.count) : NULL;
    for (size_t i = 0; plan && i < plan->counters.count; i++)
        twins[i] = twin_of(plan, &plan->counters.items[i], request->setup.plan);
    return (struct newcomer_rows){.request = request, .units = units, .twins = twins};
}

void newcomer_rows_clear(struct newcomer_rows *rows)
{
    arena_free(&rows->arena);
    *rows = (struct newcomer_rows){.request = rows->request, .units = rows->units, .twins = rows->twins};
}

// What each counter starts from: all of its twin's if it is no cgroup's, else only a reason to have no value.
static struct counter_readings *borrow_readings(struct arena *arena, const struct newcomer_rows *rows,
                                                bool was_on, const struct counter_readings *twins)
{
    const struct plan *plan = rows->request->newcomers.plan;
    struct counter_readings *readings = arena_array(arena, struct counter_readings, plan->counters.count);
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter_readings twin = rows->twins[i] == NO_INDEX
                                                 ? (struct counter_readings){.status = STATUS_NOT_COUNTED}
                                                 : twins[rows->twins[i]];
        const bool is_refused = twin.status == STATUS_NOT_SUPPORTED || twin.status == STATUS_DENIED;
        if (is_refused || !group_is_in_cgroup(&plan->groups.items[plan->counters.items[i].group]))
            readings[i] = twin;
        else
            readings[i] = (struct counter_readings){.status = was_on ? STATUS_COUNTED : STATUS_NOT_COUNTED,
                                                    .context = twin.context};
    }
    return readings;
}

static row_vec rows_of(struct newcomer_rows *rows, const struct tally *tally, bool whole_run)
{
    if (!whole_run)
        return rows_interval_result(&rows->arena, tally, &rows->request->header, 0).rows;
    struct series series = {.arena = &rows->arena};
    series_add(&series, tally, NULL);
    return series_result(&rows->arena, &series, &rows->request->header).rows;
}

void newcomer_rows_add(struct newcomer_rows *rows, struct watched_cgroup *cgroup, bool whole_run, bool was_on,
                       const struct counter_readings *readings)
{
    struct arena scratch = {0};
    struct counter_readings *own = borrow_readings(&scratch, rows, was_on, readings);
    watched_cgroup_take(cgroup, &scratch, 0, whole_run, own);
    probed_files_withdraw(cgroup->plan, 0, own, rows->request->setup.notes);
    const struct tally tally = tally_make(&scratch, cgroup->plan, rows->units, own, whole_run);
    const row_vec made = rows_of(rows, &tally, whole_run);
    const char *name = arena_strdup(&rows->arena, cgroup->name);
    vec_each (row, &made) {
        if (!row->key.cgroup)
            continue;
        vec_push(&rows->arena, &rows->rows, *row);
        vec_last(&rows->rows)->key.cgroup = name;
        if (row > made.items && !row[-1].key.cgroup)
            vec_last(&rows->rows)->display.follows_event = false;
    }
    arena_free(&scratch);
}

void newcomer_rows_join(const struct newcomer_rows *rows, struct arena *arena, struct result *result)
{
    row_vec joined = {0}, last = {0};
    vec_each (row, &result->rows) {
        if (text_equal(row->key.cgroup, CGROUP_STAND_IN))
            continue;
        row_vec *part = row->origin == ROW_FOOTER || row->key.kind == ROW_FUNCTION ? &last : &joined;
        vec_push(arena, part, *row);
    }
    vec_each (row, &rows->rows)
        vec_push(arena, &joined, *row);
    vec_each (row, &last)
        vec_push(arena, &joined, *row);
    result->rows = joined;
}
