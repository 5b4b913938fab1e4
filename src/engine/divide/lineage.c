#include "engine/divide/lineage.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "engine/divide/lineage_state.h"
#include "engine/divide/own_counters.h"
#include "machine/process.h"
#include "perf/exits.h"

// A task that exits before it is of age needs no counters of its own.
#define OF_AGE_NS (2 * NS_PER_MS)

// A prompt census wakes xstat with its first record. While more keep coming, xstat looks often instead.
#define LATELY_NS (20 * NS_PER_MS)
#define LOOK_OFTEN_NS (3 * NS_PER_MS)

// The rings of exits are not polled, since every exit would wake xstat. Any other census wakes it before they
// fill, except where its records are spread over many CPUs.
#define LOOK_SELDOM_NS (50 * NS_PER_MS)

enum { FEW_ROOTS = 256 };

bool lineage_watches_births(const struct setup *setup)
{
    const struct target *target = setup->plan->target;
    return !target->no_inherit && (setup->has_edges || target->kind != TARGET_COMMAND);
}

// A task that is in no family has not inherited the counters, or its parent's birth was lost.
static void hear(void *context, const struct census_record *record)
{
    struct lineage *lineage = context;
    lineage->last_record_ns = MAX(lineage->last_record_ns, record->time);
    if (record->header.type == PERF_RECORD_LOST)
        lineage->has_lost = lineage->has_strangers = true;
    if (record->header.type == PERF_RECORD_FORK && !lineage->opening->inherit)
        return;
    struct task *born = roster_hear(&lineage->roster, record);
    if (!born)
        return;
    struct task *parent = roster_find(&lineage->roster, record->task.parent_thread, record->time);
    born->is_new = true;
    lineage->has_grandchildren |= !parent || !parent->is_root;
    if (parent)
        parent->is_parent |= roster_owner(&lineage->roster, parent) != roster_owner(&lineage->roster, born);
    if (!counts_the_young(lineage) || born->family == NO_INDEX)
        return;
    born->is_young = true;
    vec_push(&lineage->arena, &lineage->young, born);
}

// A task whose birth was lost is new only if this is the run's one period.
static void note_report(struct lineage *lineage, const struct exit_report *report)
{
    struct roster *roster = &lineage->roster;
    struct task *task = roster_find(roster, report->id, report->time);
    if (!task || task->is_root || has_reported(lineage, task)) {
        task = roster_add_born(roster, NULL, report->process, report->id, task ? task->since + 1 : 0);
        task->is_new = !lineage->request.setup->has_edges;
    }
    const struct column column = {report->counter->counter, report->counter->place.cpu};
    task->family = family_at(lineage, report->counter->place);
    task->has_exited = true;
    task->pending[columns_find(&roster->columns, column)] = report->reading;
    task->columns_reported++;
}

// Any task that had not ended before a loss may have executed another program, or exited.
static void doubt_names(struct lineage *lineage)
{
    vec_each (task, &lineage->roster.tasks)
        if (!(*task)->columns_reported && !(*task)->is_root)
            roster_doubt(*task);
    lineage->has_lost = false;
}

// At once, since an edge may be far off, and open files are few.
static void close_own_of_exited(struct lineage *lineage)
{
    size_t kept = 0;
    vec_each (task, &lineage->counted) {
        if (!(*task)->has_exited) {
            lineage->counted.items[kept++] = *task;
            continue;
        }
        (*task)->has_last_own = own_counters_read(&lineage->roster, *task, (*task)->last_own);
        own_counters_close(*task);
    }
    lineage->counted.count = kept;
}

static void plan_look(struct lineage *lineage)
{
    const int64_t now = clock_now_ns();
    const bool is_busy = lineage->young.count || now - (int64_t)lineage->last_record_ns < LATELY_NS;
    if (lineage_watches_births(lineage->request.setup))
        lineage->look_at = is_busy ? now + LOOK_OFTEN_NS : 0;
    else
        lineage->look_at = now + LOOK_SELDOM_NS;
}

// The reports are read first, so that the census has the birth of each task that made one.
static void lineage_update(void *division)
{
    struct lineage *lineage = division;
    const exit_report_vec *reports = lineage->exits ? exits_read(lineage->exits) : &(exit_report_vec){0};
    if (lineage->request.census)
        census_update(lineage->request.census);
    if (lineage->has_lost)
        doubt_names(lineage);
    vec_each (report, reports)
        note_report(lineage, report);
    close_own_of_exited(lineage);
    if (!lineage->look_at)
        plan_look(lineage);
}

// xstat itself is the root of a command's family, and counts nothing.
static bool is_followed(const struct task *task)
{
    return task->family != NO_INDEX && !task->is_xstat;
}

static void add_roots(struct lineage *lineage)
{
    const pid_t self = getpid();
    vec_each (opened, counters_opened(lineage->request.counters)) {
        lineage->has_hardware |= opened->is_core || opened->attr->type == PERF_TYPE_BREAKPOINT;
        const size_t family = lineage->families.count;
        const pid_t task = opened->place.task, id = task == OWN_TASK ? self : task;
        if (map_intern(&lineage->arena, &lineage->families, &task, sizeof task, family) != family)
            continue;
        struct task *root = roster_find(&lineage->roster, id, LATEST);
        if (!root)
            root = roster_add_running(&lineage->roster, process_of_thread(id), id);
        root->family = family;
        root->is_root = true;
        root->is_xstat = id == self;
    }
}

static void *lineage_open(const struct divider_request *request, struct error *error)
{
    (void)error;
    struct arena arena = {0};
    struct lineage *lineage = arena_new(&arena, struct lineage);
    *lineage = (struct lineage){
        .arena = arena, .request = *request, .opening = counters_request_of(request->counters)};
    lineage->roster = roster_new(&lineage->arena, request->setup->division,
                                 own_columns(&lineage->arena, request->counters));
    lineage->roster.tasks_kept = request->setup->tasks_kept;
    lineage->has_strangers = lineage->opening->inherit && !request->census;
    add_roots(lineage);
    lineage->debts =
        arena_array(&lineage->arena, struct reading, lineage->families.count * width_of(lineage));
    if (request->census)
        census_listen(request->census, hear, lineage);
    if (lineage->opening->reports_exits)
        lineage->exits = exits_open(&lineage->arena, counters_opened(request->counters));
    return lineage;
}

static void lineage_close(void *division)
{
    struct lineage *lineage = division;
    vec_each (task, &lineage->counted)
        own_counters_close(*task);
    exits_close(lineage->exits);
    struct arena arena = lineage->arena;
    arena_free(&arena);
}

// By family: whether its living members have several owners.
static const bool *find_shared(struct arena *arena, const struct lineage *lineage)
{
    const struct roster *roster = &lineage->roster;
    struct task **first_owners = arena_array(arena, struct task *, lineage->families.count);
    bool *is_shared = arena_array(arena, bool, lineage->families.count);
    vec_each (task, &roster->tasks) {
        if (!is_followed(*task) || (*task)->has_exited)
            continue;
        struct task **first = &first_owners[(*task)->family];
        is_shared[(*task)->family] |= *first && *first != roster_owner(roster, *task);
        *first = roster_owner(roster, *task);
    }
    return is_shared;
}

// While a task is the only owner in its family, the total tells its part. Counters of its own then serve only
// in case it starts another, which is not worth multiplexing, or a second set for each of very many threads.
static bool needs_own_when_alone(const struct lineage *lineage, const struct task *task)
{
    if (lineage->has_strangers || lineage->has_hardware)
        return lineage->has_strangers;
    return !task->is_root || task->is_parent || task == task->process ||
           lineage->roster.division == TASKS_BY_PROCESS || lineage->families.count <= FEW_ROOTS;
}

// `is_shared` is find_shared's, made when it is first needed.
static void give_counters(struct lineage *lineage, struct task *task, struct arena *scratch,
                          const bool **is_shared)
{
    const bool was_young = task->is_young;
    task->is_young = false;
    if (!is_followed(task) || task->has_exited || task->own || task->was_refused ||
        !lineage->opening->inherit)
        return;
    if (!needs_own_when_alone(lineage, task)) {
        *is_shared = *is_shared ? *is_shared : find_shared(scratch, lineage);
        if (!(*is_shared)[task->family])
            return;
    }
    own_counters_open(&lineage->roster, lineage->request.counters, task, true);
    task->was_refused = !task->own;
    task->has_early_own = was_young && task->own;
    if (task->own)
        vec_push(&lineage->arena, &lineage->counted, task);
}

static void give_counters_to_living(struct lineage *lineage)
{
    struct arena scratch = {0};
    const bool *is_shared = NULL;
    vec_each (task, &lineage->roster.tasks)
        give_counters(lineage, *task, &scratch, &is_shared);
    lineage->young.count = 0;
    arena_free(&scratch);
}

// Those that have exited leave the list too, before the roster may forget them.
static void give_counters_to_young(struct lineage *lineage, uint64_t born_by)
{
    struct arena scratch = {0};
    const bool *is_shared = NULL;
    size_t kept = 0;
    vec_each (task, &lineage->young) {
        if ((*task)->since > born_by && !(*task)->has_exited)
            lineage->young.items[kept++] = *task;
        else
            give_counters(lineage, *task, &scratch, &is_shared);
    }
    lineage->young.count = kept;
    arena_free(&scratch);
}

static int64_t lineage_wake_at(const void *division)
{
    const struct lineage *lineage = division;
    return lineage->request.census ? lineage->look_at : 0;
}

static int lineage_fd(const void *division)
{
    const struct lineage *lineage = division;
    const bool is_looking = lineage->look_at && lineage_watches_births(lineage->request.setup);
    return lineage->request.census && !is_looking ? census_fd(lineage->request.census) : NO_FD;
}

static void lineage_wake(void *division)
{
    struct lineage *lineage = division;
    lineage_update(lineage);
    give_counters_to_young(lineage, (uint64_t)(clock_now_ns() - OF_AGE_NS));
    plan_look(lineage);
}

// What the task's own counters have counted since they were last read, or NULL.
static struct reading *read_own(const struct lineage *lineage, struct arena *arena, const struct task *task)
{
    if (!task->own)
        return task->has_last_own ? task->last_own : NULL;
    struct reading *cells = arena_array(arena, struct reading, width_of(lineage));
    return own_counters_read(&lineage->roster, task, cells) ? cells : NULL;
}

// What the task has counted since the last edge. The cells are NULL if nothing of that is known.
static struct task_sum find_part(const struct lineage *lineage, struct arena *arena, const struct task *task,
                                 bool is_idle)
{
    // Most threads of a large target sleep, and their family's total says so without another reading.
    if (is_idle && !task->is_new && !task->has_exited)
        return (struct task_sum){0};
    struct reading *own = read_own(lineage, arena, task);
    if (task->is_new && has_reported(lineage, task))
        return (struct task_sum){.cells = task->pending};
    if (own && (task->had_own || task->has_early_own))
        return (struct task_sum){.cells = own, .lacks_start = !task->had_own, .is_read_apart = true};
    // A thread that has only just been born must not take its process's row away.
    if (task->is_young && !task->has_exited && lineage->roster.division == TASKS_BY_PROCESS &&
        task != task->process)
        return (struct task_sum){.lacks_start = true};
    return (struct task_sum){.has_gap = true};
}

static void add_to_sums(const struct lineage *lineage, struct task *task, struct task_sum part)
{
    for (struct task_sum *sum = task->sums; sum < task->sums + PERIODS; sum++) {
        sum->is_present = true;
        sum->has_gap |= part.has_gap;
        sum->lacks_start |= part.lacks_start;
        sum->is_read_apart |= part.is_read_apart;
        if (part.cells)
            cells_add(sum->cells, part.cells, width_of(lineage));
    }
}

// Ends the time since the last edge for a task that lived in it.
static void settle(const struct lineage *lineage, struct arena *arena, struct task *task, bool is_idle,
                   bool keep)
{
    const struct task_sum part = find_part(lineage, arena, task, is_idle);
    if (keep)
        add_to_sums(lineage, task, part);
    task->is_cut |= !keep;
    task->was_refused &= is_idle;
    task->is_new = task->has_early_own = false;
    task->had_own = task->own != NULL;
    task->is_settled = task->has_exited;
}

// By family: whether it ran between the last two readings of the totals.
static const bool *find_active(struct arena *arena, const struct lineage *lineage)
{
    bool *is_active = arena_array(arena, bool, lineage->families.count);
    const int_vec tasks = counters_active_tasks(arena, lineage->request.counters);
    vec_each (task, &tasks) {
        const size_t family = family_at(lineage, (struct place){*task, ANY_CPU});
        if (family != NO_INDEX)
            is_active[family] = true;
    }
    return is_active;
}

// A root that has exited keeps its row, with zeros. With `keep`, the totals have just been read.
static void settle_all(struct lineage *lineage, bool keep)
{
    struct arena scratch = {0};
    const bool *is_active = find_active(&scratch, lineage);
    give_counters_to_young(lineage, 0);
    vec_each (task, &lineage->roster.tasks) {
        if (!is_followed(*task))
            continue;
        if (!(*task)->is_settled)
            settle(lineage, &scratch, *task, keep && !is_active[(*task)->family], keep);
        else if ((*task)->is_root && keep)
            add_to_sums(lineage, *task, (struct task_sum){0});
    }
    arena_free(&scratch);
}

static bool lineage_begin(void *division, struct error *error)
{
    struct lineage *lineage = division;
    lineage_update(lineage);
    give_counters_to_living(lineage);
    settle_all(lineage, false);
    roster_forget_exited(&lineage->roster, is_still_needed);
    lineage->begun_ns = (uint64_t)clock_now_ns();
    return counters_begin(lineage->request.counters, error);
}

// Counters are given out first, so that they cover all the time after the edge. The second update finds those
// that were born just before the totals were read.
static bool lineage_collect(void *division, bool keep, struct error *error)
{
    struct lineage *lineage = division;
    lineage_update(lineage);
    if (lineage->request.setup->has_edges)
        give_counters_to_living(lineage);
    if (!counters_collect(lineage->request.counters, keep, error))
        return false;
    lineage_update(lineage);
    settle_all(lineage, keep);
    return true;
}

const struct divider divider_lineage = {
    .needs_births = true,
    .open = lineage_open,
    .close = lineage_close,
    .begin = lineage_begin,
    .collect = lineage_collect,
    .update = lineage_update,
    .fd = lineage_fd,
    .wake_at = lineage_wake_at,
    .wake = lineage_wake,
    .take = lineage_take,
};
