#include "perf/counters.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

#include "perf/counters_private.h"

// Moving to a CPU costs about as much as reading this many groups from afar, each by an interrupt.
enum { GROUPS_WORTH_A_MOVE = 16 };

// Whether the slot is the first of a long enough run of them on one CPU.
static bool is_worth_a_move(const struct counters *counters, const struct slot *slot)
{
    if (counters->request.no_affinity || counters->request.plan->target->kind != TARGET_CPUS)
        return false;
    if (slot->cpu == ANY_CPU || slot->cpu >= CPU_SETSIZE)
        return false;
    const size_t left = counters->slots.count - (size_t)(slot - counters->slots.items);
    const bool is_first = slot == counters->slots.items || slot[-1].cpu != slot->cpu;
    return is_first && left >= GROUPS_WORTH_A_MOVE && slot[GROUPS_WORTH_A_MOVE - 1].cpu == slot->cpu;
}

// Before the first move, `home` gets xstat's own CPUs.
static void move_to(int cpu, cpu_set_t *home, bool *moved)
{
    if (!*moved && sched_getaffinity(0, sizeof *home, home) < 0)
        return;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)cpu, &one);
    *moved |= sched_setaffinity(0, sizeof one, &one) == 0;
}

static void add_difference(struct reading *sum, const struct cell *cell, struct reading now)
{
    sum->value = cell->is_level ? now.value : sum->value + (now.value - cell->last.value);
    sum->enabled += now.enabled - cell->last.enabled;
    sum->running += now.running - cell->last.running;
}

static bool read_members(const struct slot *slot, struct reading *values)
{
    if (!slot->is_tapped)
        return kernel_read_group(slot->leader, slot->members.count, values);
    struct reading with_tap[slot->members.count + 1];
    if (!kernel_read_group(slot->leader, LENGTH(with_tap), with_tap))
        return false;
    memcpy(values, with_tap, slot->members.count * sizeof *values);
    return true;
}

static bool read_slot(struct counters *counters, const struct slot *slot, struct error *error)
{
    if (slot->leader == NO_FD)
        return true;
    if (read_members(slot, counters->fresh + slot->first))
        return true;
    if (errno != ENODATA)
        return fail(error, "cannot read a counter: %s", strerror(errno));
    const struct plan *plan = counters->request.plan;
    vec_each (member, &slot->members)
        counters->negotiator.states[*member].status = STATUS_NOT_COUNTED;
    notes_add(counters->request.notes, "Not counted: %s. It is pinned, and no counter was free for it.",
              plan_counter_name(plan, &plan->counters.items[slot->members.items[0]]));
    return true;
}

// A group's fds follow each other.
static void close_slot(struct counters *counters, struct slot *slot)
{
    int *fds = counters->fds.items;
    size_t first = 0;
    while (fds[first] != slot->leader)
        first++;
    kernel_close_all(fds + first, slot->members.count, false);
    counters->fds.count -= slot->members.count;
    memmove(fds + first, fds + first + slot->members.count, (counters->fds.count - first) * sizeof *fds);
}

// The kernel takes tens of milliseconds to set up the first counter of a kind, which a new cgroup would miss.
// So one cgroup's stay open, unread.
static bool keeps_kernel_ready(const struct plan *plan, const char *cgroup)
{
    vec_each (group, &plan->groups)
        if (group_is_in_cgroup(group))
            return group_is_of_cgroup(group, cgroup);
    return false;
}

void counters_drop_cgroup(struct counters *counters, const char *cgroup)
{
    const struct plan *plan = counters->request.plan;
    struct error for_next_collect;
    vec_each (slot, &counters->slots) {
        const struct group *group = &plan->groups.items[plan->counters.items[slot->members.items[0]].group];
        if (slot->leader == NO_FD || !group_is_of_cgroup(group, cgroup) ||
            !read_slot(counters, slot, &for_next_collect))
            continue;
        if (!keeps_kernel_ready(plan, cgroup))
            close_slot(counters, slot);
        slot->leader = NO_FD;
    }
}

bool counters_collect(struct counters *counters, bool keep, struct error *error)
{
    cpu_set_t home;
    bool moved = false, valid = true;
    vec_each (slot, &counters->slots) {
        if (is_worth_a_move(counters, slot))
            move_to(slot->cpu, &home, &moved);
        valid = read_slot(counters, slot, error);
        if (!valid)
            break;
        slot->has_run = counters->fresh[slot->first].enabled != counters->cells[slot->first].last.enabled;
    }
    if (moved)
        sched_setaffinity(0, sizeof home, &home);
    for (size_t i = 0; valid && i < counters->cell_count; i++) {
        struct cell *cell = &counters->cells[i];
        if (keep) {
            add_difference(&cell->recent, cell, counters->fresh[i]);
            add_difference(&cell->total, cell, counters->fresh[i]);
        }
        cell->last = counters->fresh[i];
    }
    return valid;
}

void counters_take(struct counters *counters, struct arena *arena, bool whole_run,
                   struct counter_readings *readings)
{
    const struct plan *plan = counters->request.plan;
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct open_state *state = &counters->negotiator.states[i];
        if (plan->groups.items[plan->counters.items[i].group].pass == counters->request.pass)
            readings[i] = (struct counter_readings){
                .status = state->status, .context = state->context, .left_to_rusage = state->left_to_rusage};
    }
    vec_each (group, &counters->groups) {
        const struct place *places =
            arena_copy(arena, group->places.items, group->places.count, sizeof *places);
        for (size_t member = 0; member < group->counters.count; member++) {
            struct counter_readings *taken = &readings[group->counters.items[member]];
            taken->count = group->places.count;
            taken->places = places;
            taken->values = arena_array(arena, struct reading, taken->count);
            for (size_t i = 0; i < taken->count; i++) {
                struct cell *cell = &counters->cells[group->first + i * group->counters.count + member];
                taken->values[i] = whole_run ? cell->total : cell->recent;
                cell->recent = (struct reading){0};
                cell->total = whole_run ? cell->recent : cell->total;
            }
        }
    }
}

bool counters_begin(struct counters *counters, struct error *error)
{
    if (counters->started)
        return !counters->free_running || counters_collect(counters, false, error);
    counters->started = true;
    vec_each (slot, &counters->slots)
        if (slot->runs_freely && slot->leader != NO_FD &&
            sys_perf_ioctl(slot->leader, PERF_EVENT_IOC_ENABLE, 0) < 0)
            return fail(error, "cannot start a counter: %s", strerror(errno));
    return true;
}

bool counters_are_whole(struct counters *counters)
{
    vec_each (slot, &counters->slots)
        if (slot->members.count > 1 &&
            !kernel_read_group(slot->leader, slot->members.count, counters->fresh + slot->first))
            return false;
    return true;
}

int64_t counters_task_time(struct counters *counters, pid_t task)
{
    vec_each (slot, &counters->slots)
        if (slot->task == task &&
            kernel_read_group(slot->leader, slot->members.count, counters->fresh + slot->first))
            return (int64_t)counters->fresh[slot->first].enabled;
    return 0;
}

int_vec counters_active_tasks(struct arena *arena, const struct counters *counters)
{
    int_vec tasks = {0};
    vec_each (slot, &counters->slots)
        if (slot->has_run)
            vec_push(arena, &tasks, slot->task);
    return tasks;
}

bool counters_any_open(const struct counters *counters)
{
    return counters->slots.count > 0;
}

const opened_vec *counters_opened(const struct counters *counters)
{
    return &counters->opened;
}

const struct counters_request *counters_request_of(const struct counters *counters)
{
    return &counters->request;
}
