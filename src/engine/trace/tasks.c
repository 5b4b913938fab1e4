#include "engine/trace/tasks.h"

#include <errno.h>
#include <string.h>

struct task *tasks_find(const struct tasks *tasks, pid_t tid)
{
    vec_each (task, &tasks->live)
        if ((*task)->tid == tid)
            return *task;
    return NULL;
}

struct task *tasks_add(struct tasks *tasks, pid_t tid)
{
    if (!tasks->spare.count) {
        vec_push(tasks->arena, &tasks->spare, arena_new(tasks->arena, struct task));
        tasks->spare.items[0]->placements = arena_array(tasks->arena, struct placement, tasks->probes.count);
    }
    struct task *task = tasks->spare.items[--tasks->spare.count];
    *task = (struct task){.tid = tid, .placements = task->placements};
    vec_push(tasks->arena, &tasks->live, task);
    return task;
}

static void disarm(struct tasks *tasks, struct task *task)
{
    trap_close(&task->hook);
    for (size_t i = 0; i < tasks->probes.count; i++)
        probe_remove(&tasks->probes.items[i], &task->placements[i]);
    if (tasks->within)
        within_forget(tasks->within, &task->within);
}

void tasks_disarm(struct tasks *tasks)
{
    vec_each (task, &tasks->live)
        disarm(tasks, *task);
    if (tasks->within)
        within_close(tasks->within);
}

static void leave_process(struct tasks *tasks, struct task *task)
{
    disarm(tasks, task);
    if (task->process && --task->process->threads == 0)
        lifeline_close(&task->process->lifeline);
    task->process = NULL;
    task->restart = (struct restart){0};
}

void tasks_give_up(struct tasks *tasks, struct task *task, const char *program)
{
    leave_process(tasks, task);
    vec_each (probe, &tasks->probes)
        probe->untraced = program;
}

void tasks_remove(struct tasks *tasks, struct task *task)
{
    leave_process(tasks, task);
    vec_each (live, &tasks->live) {
        if (*live == task) {
            *live = tasks->live.items[--tasks->live.count];
            break;
        }
    }
    vec_push(tasks->arena, &tasks->spare, task);
}

static void start_process(struct tasks *tasks, struct task *task)
{
    task->process = arena_new(tasks->arena, struct process);
    *task->process = (struct process){.pid = task->tid, .threads = 1};
    vec_push(tasks->arena, &tasks->processes, task->process);
}

bool tasks_open(struct tasks *tasks, struct arena *arena, const struct counters_request *request,
                struct offsets *offsets, size_t within, pid_t command, struct error *error)
{
    *tasks =
        (struct tasks){.arena = arena, .request = *request, .images = {.arena = arena, .offsets = offsets}};
    const struct plan *plan = request->plan;
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter *counter = &plan->counters.items[i];
        if (counter->source != SOURCE_SYMBOL ||
            (counter->event != within && plan->groups.items[counter->group].pass != request->pass))
            continue;
        vec_push(arena, &tasks->probes,
                 {.request = &tasks->request, .counter = i, .is_window = counter->event == within});
        vec_push(arena, &tasks->images.names, plan_event_of(plan, counter)->symbol);
    }
    start_process(tasks, tasks_add(tasks, command));
    if (!probes_fit(tasks->probes.items, tasks->probes.count, command, error))
        return false;
    if (within == NO_INDEX)
        return true;
    tasks->within =
        within_new(arena, request, offsets, plan->events->items[within].symbol->name, command, error);
    return tasks->within != NULL;
}

static struct trap_owner owner_of(const struct task *task)
{
    return (struct trap_owner){task->tid, task->process->pid, &task->process->lifeline};
}

// The hook goes first, as its debug register may be needed.
static bool arm(struct tasks *tasks, struct task *task, struct error *error)
{
    const struct image *image = &task->process->image;
    const struct trap_owner owner = owner_of(task);
    const uint64_t hook = image_trap_address(&tasks->images, image);
    if (!hook)
        trap_close(&task->hook);
    if (!trap_set(&task->hook, &owner, (struct trap_point){.address = hook}, error))
        return false;
    // A resolver's work is xstat's, not the command's.
    for (size_t i = 0; !image->resolving && i < tasks->probes.count; i++) {
        struct probe *probe = &tasks->probes.items[i];
        const struct binding *binding = &image->bindings[i];
        probe->was_placed |= binding->site != NULL;
        if (image_is_blind_to(&tasks->images, image, i))
            probe->blind_in = image->program;
        const bool is_armed = probe->is_window
                                  ? within_arm(tasks->within, &task->within, binding, error)
                                  : probe_place(probe, &task->placements[i], task->tid, binding, error);
        if (!is_armed)
            return false;
    }
    return true;
}

static void start_thread(struct task *task, bool is_forked)
{
    struct registers registers = {0};
    registers_read(task->tid, &registers);
    task->within.owner = owner_of(task);
    task->within.stack = (struct stack){.first_sp = registers.sp, .starts_at_top = !is_forked};
}

// Its parent's, unless that has died or exec'd since; any fork of the same exec will do then.
static const struct image *find_origin(const struct tasks *tasks, pid_t tid, uint64_t lineage)
{
    const struct task *parent = tasks_find(tasks, process_parent(tid));
    if (parent && parent->process && parent->process->image.lineage == lineage)
        return &parent->process->image;
    for (size_t i = tasks->processes.count; i--;)
        if (tasks->processes.items[i]->image.lineage == lineage)
            return &tasks->processes.items[i]->image;
    return NULL;
}

// A new task is placed by what it is. Its creator's report may come later, or never, if that is killed.
static bool handle_birth(struct tasks *tasks, struct task *task, struct error *error)
{
    const pid_t pid = process_of_thread(task->tid);
    struct auxiliary auxiliary;
    if (!pid || (pid == task->tid && !loader_read_auxiliary(pid, &auxiliary)))
        return trap_fail_to_open("a new task's entry in /proc", errno, error);
    if (pid != task->tid) {
        const struct task *leader = tasks_find(tasks, pid);
        if (!leader || !leader->process)
            return fail(error, "thread %d belongs to no process that is traced", task->tid);
        task->process = leader->process;
        task->process->threads++;
        start_thread(task, false);
        return true;
    }
    const struct image *origin = find_origin(tasks, pid, auxiliary.hash);
    start_process(tasks, task);
    start_thread(task, true);
    if (!origin)
        return fail(error, "process %d stems from no program that is traced", pid);
    return image_inherit(&tasks->images, &task->process->image, origin, pid, error);
}

static void review_program(const struct tasks *tasks, const struct image *image)
{
    for (size_t i = 0; i < tasks->probes.count && !image->loader.exists && !image->is_foreign; i++) {
        const struct symbol_site *name = tasks->images.names.items[i];
        struct probe *probe = &tasks->probes.items[i];
        if (!image->bindings[i].site && !probe->hidden_in && symbol_may_be_copied(name) &&
            symbol_file_is_nameless(tasks->request.machine, image->program))
            probe->hidden_in = arena_strdup(tasks->arena, image->program);
    }
}

// The old image stays with the old process, for forks that have yet to be seen.
static bool handle_exec(struct tasks *tasks, struct task *task, struct error *error)
{
    leave_process(tasks, task);
    start_process(tasks, task);
    start_thread(task, false);
    if (!image_load(&tasks->images, &task->process->image, task->tid, error))
        return false;
    review_program(tasks, &task->process->image);
    return true;
}

static bool handle_hook(struct tasks *tasks, struct task *task, struct error *error)
{
    struct registers registers;
    if (!trap_take_hits(&task->hook) || !registers_read(task->tid, &registers))
        return true;
    if (!image_handle_trap(&tasks->images, &task->process->image, task->tid, &registers, error))
        return false;
    vec_each (other, &tasks->live)
        if ((*other)->process == task->process && !arm(tasks, *other, error))
            return false;
    return true;
}

bool tasks_handle_stop(struct tasks *tasks, struct task *task, bool has_execed, struct error *error)
{
    if (has_execed && !handle_exec(tasks, task, error))
        return false;
    if (!task->process && !handle_birth(tasks, task, error))
        return false;
    if (!task->process || !task->process->image.program)
        return true;
    if (tasks->within && !within_handle_stop(tasks->within, &task->within, error))
        return false;
    if (!handle_hook(tasks, task, error))
        return false;
    return arm(tasks, task, error);
}

void tasks_take(struct tasks *tasks, struct counter_readings *readings)
{
    const struct plan *plan = tasks->request.plan;
    bool complete = true;
    const uint64_t calls = tasks->within ? within_take(tasks->within, readings, &complete) : 0;
    vec_each (probe, &tasks->probes) {
        if (probe->is_window) {
            probe->total.value = calls;
            complete &= !probe->blind_in && !probe->untraced;
            if (complete && !calls)
                notes_add(tasks->request.notes, "Not counted: %s was never called.",
                          tasks->images.names.items[probe - tasks->probes.items]->name);
        }
        probe_take(probe, tasks->arena, &readings[probe->counter]);
    }
    for (size_t i = 0; !complete && i < plan->counters.count; i++)
        if (status_has_value(readings[i].status))
            readings[i].status = STATUS_NOT_COUNTED;
}
