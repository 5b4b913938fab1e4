#include "engine/divide/newborns.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/text.h"
#include "engine/divide/own_counters.h"
#include "engine/trace/tracer.h"
#include "machine/process.h"
#include "perf/accounted.h"

struct newborns {
    struct arena arena;
    struct counters *originals;
    struct census *census; // of xstat and its descendants; or NULL
    const struct launch *launch;
    struct tracer *tracer; // once the command is spawned
    struct roster roster;
    VEC(struct task *) counted;      // those that have counters
    index_vec switch_columns;        // that count the tracer's stops too
    struct reading *totals[PERIODS]; // by column
    uint64_t stops;                  // in all
    bool has_lost;                   // the census, since the last update
    bool has_missed;                 // some task has run without counters
};

static void hear(void *context, const struct census_record *record)
{
    struct newborns *newborns = context;
    newborns->has_lost |= record->header.type == PERF_RECORD_LOST;
    roster_hear(&newborns->roster, record);
}

static void *newborns_open(const struct divider_request *request, struct error *error)
{
    (void)error;
    struct counters *originals = request->counters;
    struct arena arena = {0};
    struct newborns *newborns = arena_new(&arena, struct newborns);
    *newborns = (struct newborns){.arena = arena, .originals = originals, .census = request->census};
    struct roster *roster = &newborns->roster;
    *roster =
        roster_new(&newborns->arena, request->setup->division, own_columns(&newborns->arena, originals));
    roster->tasks_kept = request->setup->tasks_kept;
    roster_add_running(roster, getpid(), getpid());
    for (size_t period = 0; period < PERIODS; period++)
        newborns->totals[period] = arena_array(&newborns->arena, struct reading, roster->columns.count);
    vec_each (opened, counters_opened(originals))
        if (accounted_as(opened->attr) == ACCOUNTED_SWITCHES && !(opened->attr->exclude & EXCLUDE_KERNEL) &&
            opened->place.cpu == ANY_CPU)
            vec_push(&newborns->arena, &newborns->switch_columns,
                     columns_find(&roster->columns, (struct column){opened->counter, ANY_CPU}));
    if (request->census)
        census_listen(request->census, hear, newborns);
    return newborns;
}

static void newborns_close(void *division)
{
    struct newborns *newborns = division;
    tracer_stop(newborns->tracer);
    vec_each (task, &newborns->counted)
        own_counters_close(*task);
    struct arena arena = newborns->arena;
    arena_free(&arena);
}

// Each stop for the tracer was a context switch that the task would not have made.
static void read_task(struct newborns *newborns, struct task *task)
{
    newborns->has_missed |= !own_counters_read(&newborns->roster, task, task->pending);
    vec_each (column, &newborns->switch_columns)
        task->pending[*column].value -= MIN(task->pending[*column].value, task->stops);
    task->stops = 0;
    task->has_run = true;
}

// Reads the census, and closes the counters of the tasks that have exited.
static void newborns_update(void *division)
{
    struct newborns *newborns = division;
    if (newborns->census)
        census_update(newborns->census);
    size_t kept = 0;
    vec_each (task, &newborns->counted) {
        if (newborns->has_lost || !newborns->census)
            roster_doubt(*task);
        if ((*task)->has_exited) {
            read_task(newborns, *task);
            own_counters_close(*task);
        } else {
            newborns->counted.items[kept++] = *task;
        }
    }
    newborns->counted.count = kept;
    newborns->has_lost = false;
}

// One that was killed in its first stop has nothing to count.
static void give_counters(struct newborns *newborns, pid_t id, bool is_running)
{
    struct task *task = roster_find(&newborns->roster, id, LATEST);
    if (!task || task->has_exited)
        task = roster_add_running(&newborns->roster, process_of_thread(id), id);
    if (!newborns->roster.columns.count)
        return;
    own_counters_open(&newborns->roster, newborns->originals, task, is_running);
    if (task->own)
        vec_push(&newborns->arena, &newborns->counted, task);
    else if (process_is_alive(id))
        newborns->has_missed = true;
    else
        task->has_exited = true;
}

// A new task stops before it has run.
static void hear_stop(void *context, pid_t id)
{
    struct newborns *newborns = context;
    newborns->stops++;
    newborns_update(newborns);
    struct task *task = roster_find(&newborns->roster, id, LATEST);
    if (task && task->own)
        task->stops++;
    else if (!newborns->has_missed && !(task && task->has_escaped))
        give_counters(newborns, id, true);
}

static bool newborns_spawned(void *division, const struct launch *launch, pid_t held, struct error *error)
{
    struct newborns *newborns = division;
    newborns->launch = launch;
    newborns->tracer = tracer_follow(launch->arena, held, hear_stop, newborns, error);
    return newborns->tracer != NULL;
}

static bool newborns_begin(void *division, struct error *error)
{
    struct newborns *newborns = division;
    newborns_update(newborns);
    give_counters(newborns, newborns->launch->workload->pid, false);
    return counters_begin(newborns->originals, error);
}

static bool newborns_child_changed(void *division, pid_t task, int status)
{
    const struct newborns *newborns = division;
    return newborns->tracer && tracer_handle(newborns->tracer, task, status);
}

static bool newborns_is_suspended(const void *division)
{
    const struct newborns *newborns = division;
    return tracer_is_suspended(newborns->tracer);
}

static int64_t newborns_wake_at(const void *division)
{
    const struct newborns *newborns = division;
    return tracer_wake_at(newborns->tracer);
}

static void newborns_wake(void *division)
{
    struct newborns *newborns = division;
    tracer_wake(newborns->tracer);
    newborns_update(newborns);
}

static bool newborns_collect(void *division, bool keep, struct error *error)
{
    struct newborns *newborns = division;
    struct roster *roster = &newborns->roster;
    newborns_update(newborns);
    vec_each (task, &newborns->counted)
        read_task(newborns, *task);
    // Again, so that no name is older than its counts.
    newborns_update(newborns);
    vec_each (task, &roster->tasks) {
        for (size_t period = 0; keep && (*task)->has_run && period < PERIODS; period++)
            cells_add(newborns->totals[period], (*task)->pending, roster->columns.count);
        roster_settle_pending(roster, *task, keep);
    }
    return counters_collect(newborns->originals, keep, error);
}

static void store_totals(const struct newborns *newborns, enum period period,
                         struct counter_readings *readings)
{
    const column_vec *columns = &newborns->roster.columns;
    for (size_t i = 0; i < columns->count; i++) {
        struct counter_readings *counter = &readings[columns->items[i].counter];
        for (size_t place = 0; place < counter->count; place++)
            if (counter->places[place].cpu == columns->items[i].cpu)
                counter->values[place] = newborns->totals[period][i];
        if (newborns->has_missed)
            counter->status = STATUS_NOT_COUNTED;
    }
    if (newborns->has_missed)
        notes_add(
            counters_request_of(newborns->originals)->notes,
            "Not counted: a task could not be given counters. Each living one needs an open file for each "
            "event; raise the hard limit (ulimit -Hn), or count fewer events.");
}

static bool has_counters(const struct task *task)
{
    return task->own != NULL;
}

// Under -r only the first run is told of, or each would have a note.
static void explain_stops(const struct newborns *newborns)
{
    const char *opening =
        "This kernel does not report a task's counts at its exit, so the command was traced";
    struct notes *notes = newborns->launch->setup->notes;
    vec_each (line, &notes->lines)
        if (text_starts_with(*line, opening))
            return;
    notes_add(
        notes,
        "%s, and stopped %" PRIu64
        " time%s%s: at each fork, exec and signal. The times, the kernel's share of "
        "hardware events, and scheduler and signal tracepoints include those stops. They are taken out of "
        "context-switches, but can still change how often tasks switch and migrate.",
        opening, newborns->stops, newborns->stops == 1 ? "" : "s",
        newborns->launch->setup->repeats ? " in its first run" : "");
}

static bool end_tracing(const struct newborns *newborns, struct counter_readings *readings,
                        struct error *error)
{
    if (!tracer_take(newborns->tracer, readings, error))
        return false;
    explain_stops(newborns);
    if (workload_has_failed_unasked(newborns->launch->workload))
        notes_add(
            newborns->launch->setup->notes,
            "The command failed while traced to count each task. Debuggers, strace and LeakSanitizer cannot "
            "work then; for the last, set ASAN_OPTIONS=detect_leaks=0.");
    return true;
}

static bool newborns_take(void *division, struct arena *arena, bool whole_run,
                          struct measurement *measurement, struct error *error)
{
    struct newborns *newborns = division;
    struct roster *roster = &newborns->roster;
    if (whole_run && !end_tracing(newborns, measurement->readings, error))
        return false;
    const enum period period = whole_run ? PERIOD_WHOLE : PERIOD_RECENT;
    const struct breakdown *breakdown = roster_sum_up(roster, arena, period);
    store_totals(newborns, period, measurement->readings);
    memset(newborns->totals[PERIOD_RECENT], 0, roster->columns.count * sizeof(struct reading));
    measurement->breakdown = whole_run && roster->has_forgotten ? NULL : breakdown;
    if (!whole_run)
        roster_trim(roster, has_counters);
    return true;
}

const struct divider divider_newborns = {
    .needs_births = true,
    .open = newborns_open,
    .close = newborns_close,
    .begin = newborns_begin,
    .collect = newborns_collect,
    .update = newborns_update,
    .take = newborns_take,
    .spawned = newborns_spawned,
    .child_changed = newborns_child_changed,
    .is_suspended = newborns_is_suspended,
    .wake_at = newborns_wake_at,
    .wake = newborns_wake,
};
