#include "engine/divide/roster.h"

#include <string.h>

#include "machine/process.h"

enum { BUCKETS = 1 << 13 };

struct roster roster_new(struct arena *arena, enum task_division division, column_vec columns)
{
    return (struct roster){.arena = arena,
                           .division = division,
                           .columns = columns,
                           .buckets = arena_array(arena, struct task *, BUCKETS)};
}

static struct task **bucket_of(const struct roster *roster, pid_t id)
{
    return &roster->buckets[(unsigned)id % BUCKETS];
}

// The newest comes first.
static void file_task(struct roster *roster, struct task *task)
{
    struct task **bucket = bucket_of(roster, task->id);
    task->next = *bucket;
    *bucket = task;
}

static void unfile_task(struct roster *roster, const struct task *task)
{
    struct task **link = bucket_of(roster, task->id);
    while (*link != task)
        link = &(*link)->next;
    *link = task->next;
}

struct task *roster_find(const struct roster *roster, pid_t id, uint64_t time)
{
    struct task *task = *bucket_of(roster, id);
    while (task && (task->id != id || task->since > time))
        task = task->next;
    return task;
}

static void copy_name(char to[static TASK_NAME_BYTES], const char *name)
{
    const size_t length = strnlen(name, TASK_NAME_BYTES - 1);
    memcpy(to, name, length);
    to[length] = '\0';
}

// A task's cells lie behind it: those of each period, the pending ones, and the last of its own counters.
static struct task *add_task(struct roster *roster, pid_t id, uint64_t since)
{
    const size_t width = roster->columns.count;
    const size_t size = sizeof(struct task) + (PERIODS + 2) * width * sizeof(struct reading);
    struct task *task = roster->spare;
    if (task) {
        roster->spare = task->next;
        memset(task, 0, size);
    } else {
        task = arena_alloc(roster->arena, 1, size);
    }
    struct reading *cells = (struct reading *)(task + 1);
    *task = (struct task){.id = id,
                          .since = since,
                          .process = task,
                          .share = NO_INDEX,
                          .pending = cells + PERIODS * width,
                          .last_own = cells + (PERIODS + 1) * width};
    for (size_t period = 0; period < PERIODS; period++)
        task->sums[period].cells = cells + period * width;
    file_task(roster, task);
    vec_push(roster->arena, &roster->tasks, task);
    return task;
}

static void look_up_name(struct task *task)
{
    struct arena scratch = {0};
    const char *name = task->has_exited ? "" : process_name(&scratch, task->id);
    copy_name(task->name, *name ? name : NAMELESS_TASK);
    copy_name(task->program, task->name);
    arena_free(&scratch);
}

void roster_doubt(struct task *task)
{
    task->has_exited |= !process_is_alive(task->id);
    look_up_name(task);
}

// A first thread that is not followed itself is listed only to stand for its process.
static void join_process(struct roster *roster, struct task *task, pid_t process)
{
    if (!process || process == task->id)
        return;
    const struct task *first = roster_find(roster, process, LATEST);
    task->process = first ? first->process : roster_add_running(roster, process, process);
}

struct task *roster_add_running(struct roster *roster, pid_t process, pid_t id)
{
    struct task *task = add_task(roster, id, 0);
    task->family = NO_INDEX;
    look_up_name(task);
    join_process(roster, task, process);
    return task;
}

struct task *roster_add_born(struct roster *roster, const struct task *parent, pid_t process, pid_t id,
                             uint64_t time)
{
    struct task *task = add_task(roster, id, time);
    copy_name(task->name, parent ? parent->name : NAMELESS_TASK);
    copy_name(task->program, parent ? parent->process->program : NAMELESS_TASK);
    task->family = parent ? parent->family : NO_INDEX;
    join_process(roster, task, process);
    return task;
}

// A thread that executes a program takes the id of its process's first, which has exited by then, as have all
// the others.
static struct task *pass_on_id(struct roster *roster, const struct task *first, uint64_t time)
{
    for (size_t i = roster->tasks.count; i-- > 0;) {
        struct task *heir = roster->tasks.items[i];
        if (heir->process != first->process || heir->has_exited)
            continue;
        unfile_task(roster, heir);
        heir->former_id = heir->id;
        heir->id = first->id;
        heir->since = time;
        file_task(roster, heir);
        return heir;
    }
    return NULL;
}

void roster_rename(struct roster *roster, pid_t id, const char *name, bool is_exec, uint64_t time)
{
    struct task *task = roster_find(roster, id, time);
    if (task && task->has_exited && is_exec)
        task = pass_on_id(roster, task, time);
    if (!task)
        return;
    copy_name(task->name, name);
    if (is_exec)
        copy_name(task->process->program, name);
}

struct task *roster_hear(struct roster *roster, const struct census_record *record)
{
    const uint64_t time = record->time;
    if (record->header.type == PERF_RECORD_LOST)
        roster->has_lost[PERIOD_RECENT] = roster->has_lost[PERIOD_WHOLE] = true;
    if (record->header.type == PERF_RECORD_FORK)
        return roster_add_born(roster, roster_find(roster, record->task.parent_thread, time),
                               record->task.pid, record->task.tid, time);
    if (record->header.type == PERF_RECORD_COMM)
        roster_rename(roster, record->image.tid, record->image.name,
                      record->header.misc & PERF_RECORD_MISC_COMM_EXEC, time);
    struct task *leaving =
        record->header.type == PERF_RECORD_EXIT ? roster_find(roster, record->task.tid, time) : NULL;
    if (leaving) {
        leaving->has_exited = true;
        leaving->has_escaped = record->is_escape;
    }
    return NULL;
}

struct task *roster_owner(const struct roster *roster, struct task *task)
{
    return roster->division == TASKS_BY_PROCESS ? task->process : task;
}

struct breakdown *roster_begin_breakdown(struct roster *roster, struct arena *arena, enum period period)
{
    struct breakdown *breakdown = arena_new(arena, struct breakdown);
    const column_vec *columns = &roster->columns;
    breakdown->columns =
        (column_vec){.items = arena_copy(arena, columns->items, columns->count, sizeof *columns->items),
                     .count = columns->count};
    vec_each (task, &roster->tasks) {
        struct task *owner = roster_owner(roster, *task);
        if (!(*task)->sums[period].is_present)
            continue;
        const char *name = roster->division == TASKS_BY_PROCESS ? owner->program : owner->name;
        if (owner->share == NO_INDEX)
            owner->share = breakdown_add(arena, breakdown, name, owner->id);
        breakdown->shares.items[owner->share].has_escaped |= (*task)->has_escaped;
    }
    breakdown->may_lack_tasks = roster->has_lost[period];
    return breakdown;
}

// The end of a run is also that of its last interval.
void roster_end_period(struct roster *roster, enum period period)
{
    roster->has_lost[PERIOD_RECENT] = roster->has_lost[period] = false;
    vec_each (task, &roster->tasks) {
        (*task)->share = NO_INDEX;
        for (struct task_sum *sum = (*task)->sums; sum <= &(*task)->sums[period]; sum++) {
            if (sum->is_present)
                memset(sum->cells, 0, roster->columns.count * sizeof *sum->cells);
            *sum = (struct task_sum){.cells = sum->cells};
        }
    }
}

void roster_settle_pending(const struct roster *roster, struct task *task, bool keep)
{
    if (!task->has_run)
        return;
    for (struct task_sum *sum = task->sums; keep && sum < task->sums + PERIODS; sum++) {
        sum->is_present = true;
        cells_add(sum->cells, task->pending, roster->columns.count);
    }
    memset(task->pending, 0, roster->columns.count * sizeof *task->pending);
    task->has_run = false;
}

struct breakdown *roster_sum_up(struct roster *roster, struct arena *arena, enum period period)
{
    struct breakdown *breakdown = roster_begin_breakdown(roster, arena, period);
    vec_each (task, &roster->tasks)
        if ((*task)->sums[period].is_present)
            cells_add(breakdown->shares.items[roster_owner(roster, *task)->share].cells,
                      (*task)->sums[period].cells, roster->columns.count);
    roster_end_period(roster, period);
    return breakdown;
}

void roster_forget_exited(struct roster *roster, bool (*is_needed)(const struct task *task))
{
    vec_each (task, &roster->tasks)
        (*task)->is_needed = false;
    vec_each (task, &roster->tasks)
        if (!(*task)->has_exited || is_needed(*task))
            (*task)->is_needed = (*task)->process->is_needed = true;
    size_t kept = 0;
    vec_each (task, &roster->tasks) {
        if ((*task)->is_needed) {
            roster->tasks.items[kept++] = *task;
            continue;
        }
        unfile_task(roster, *task);
        (*task)->next = roster->spare;
        roster->spare = *task;
    }
    roster->tasks.count = kept;
}

void roster_trim(struct roster *roster, bool (*is_needed)(const struct task *task))
{
    roster->has_forgotten |= roster->tasks.count > roster->tasks_kept;
    if (roster->has_forgotten)
        roster_forget_exited(roster, is_needed);
}
