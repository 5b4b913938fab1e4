#include "engine/trace/within.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "engine/simulated.h"

// Stops with no instruction between them show what one stop adds to each counter.
enum { CALIBRATIONS = 31 };

// That cost varies by about this fraction of itself, so anything smaller is lost in it.
enum { NOISE_SHARE = 4 };

struct sum {
    struct counter_readings readings;
    uint64_t empty[CALIBRATIONS];
};

struct within {
    struct arena *arena;
    struct counters_request request;
    const char *function;
    struct sum *sums; // by counter
    pid_t calibrating;
    size_t calibrations;
    uint64_t calls, stops, unfinished;
};

struct within *within_new(struct arena *arena, const struct counters_request *request, const char *function)
{
    struct within *within = arena_new(arena, struct within);
    *within = (struct within){.arena = arena, .request = *request, .function = function};
    within->request.inherit = within->request.has_rusage = false;
    within->request.already_running = true;
    within->sums = arena_array(arena, struct sum, request->plan->counters.count);
    return within;
}

static bool watch(const struct within_thread *thread, pid_t tid, struct error *error)
{
    const uint64_t entry = thread->stepping ? 0 : thread->entry;
    const struct frame *frame = thread->inside && !thread->stepping ? &thread->frame : NULL;
    if (registers_watch(tid, entry, frame) || errno == ESRCH)
        return true;
    error_set(error, "--within cannot set its two breakpoints: %s", strerror(errno));
    return remedy(error, "count at most two calls: or mem: events beside it, or add --simulate");
}

bool within_arm(struct within_thread *thread, pid_t tid, uint64_t entry, struct error *error)
{
    if (thread->entry == entry)
        return true;
    thread->entry = entry;
    return watch(thread, tid, error);
}

// What the thread's counters hold since they were last taken.
static const struct counter_readings *take(const struct within *within, struct counters *counters,
                                           struct arena *arena)
{
    struct counter_readings *taken =
        arena_array(arena, struct counter_readings, within->request.plan->counters.count);
    counters_take(counters, arena, true, taken);
    return taken;
}

static void add_to_sums(struct within *within, struct counters *counters)
{
    struct arena scratch = {0};
    const struct counter_readings *taken = take(within, counters, &scratch);
    for (size_t i = 0; i < within->request.plan->counters.count; i++) {
        struct counter_readings *sum = &within->sums[i].readings;
        if (!sum->values)
            readings_set_single(within->arena, sum, 0, 0);
        sum->status = status_worse(sum->status, taken[i].status);
        sum->context = taken[i].context;
        readings_add_up(&taken[i], sum->values);
    }
    arena_free(&scratch);
}

static bool calibrate(struct within *within, struct within_thread *thread, struct error *error)
{
    struct arena scratch = {0};
    if (!counters_collect(thread->counters, true, error))
        return false;
    const struct counter_readings *taken = take(within, thread->counters, &scratch);
    for (size_t i = 0; i < within->request.plan->counters.count; i++)
        within->sums[i].empty[within->calibrations] = taken[i].count ? taken[i].values[0].value : 0;
    within->calibrations++;
    arena_free(&scratch);
    return true;
}

static bool open_counters(struct within *within, struct within_thread *thread, pid_t tid, struct error *error)
{
    within->request.tasks = (int_vec){.items = &tid, .count = 1};
    thread->counters = counters_open(&within->request, error);
    within->request.tasks = (int_vec){0};
    return thread->counters && counters_begin(thread->counters, error);
}

static bool stop_inside(struct within *within, struct within_thread *thread, pid_t tid,
                        const struct registers *registers, struct error *error)
{
    const enum frame_state state = thread->stepping && registers->pc != thread->frame.return_address
                                       ? FRAME_ACTIVE
                                       : registers_frame_state(tid, registers, &thread->frame);
    within->stops++;
    within->calls += state == FRAME_RETURNED;
    within->unfinished += state == FRAME_ABANDONED;
    thread->inside = state == FRAME_ACTIVE;
    thread->stepping = thread->inside && registers_need_step && !thread->stepping;
    return state != FRAME_RETURNED || counters_collect(thread->counters, true, error);
}

bool within_handle_stop(struct within *within, struct within_thread *thread, pid_t tid,
                        const struct registers *registers, struct error *error)
{
    if (thread->inside)
        return stop_inside(within, thread, tid, registers, error) && watch(thread, tid, error);
    if (!thread->counters && !open_counters(within, thread, tid, error))
        return false;
    if (within->calibrations < CALIBRATIONS && (!within->calibrating || within->calibrating == tid)) {
        const bool is_first = !within->calibrating;
        within->calibrating = tid;
        registers_repeat_stop(tid, registers);
        return is_first ? counters_collect(thread->counters, false, error) : calibrate(within, thread, error);
    }
    thread->frame = registers_frame(tid, registers);
    thread->inside = true;
    thread->stepping = registers_need_step;
    return counters_collect(thread->counters, false, error) && watch(thread, tid, error);
}

void within_forget(struct within *within, struct within_thread *thread)
{
    within->unfinished += thread->inside;
    if (thread->counters)
        add_to_sums(within, thread->counters);
    counters_close(thread->counters);
    *thread = (struct within_thread){0};
}

static int by_value(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void subtract_probes(const struct within *within, struct sum *sum, const struct event *event)
{
    qsort(sum->empty, CALIBRATIONS, sizeof *sum->empty, by_value);
    uint64_t *value = &sum->readings.values->value;
    const uint64_t cost = sum->empty[CALIBRATIONS / 2] * within->stops;
    const bool varies = sum->empty[CALIBRATIONS / 4] != sum->empty[CALIBRATIONS * 3 / 4];
    *value -= MIN(cost, *value);
    if (!event || !varies || cost <= *value)
        return;
    const bool is_lost = cost / NOISE_SHARE > *value;
    if (is_lost)
        sum->readings.status = status_worse(sum->readings.status, STATUS_NOT_COUNTED);
    notes_add(within->request.notes,
              "The probes' own cost dominates %s%s. Choose a function that does more in each call, or add "
              "--simulate.",
              event->name,
              is_lost ? ", which is therefore not counted" : ": it was taken out, but what is left is rough");
}

uint64_t within_take(struct within *within, struct counter_readings *readings, bool *complete)
{
    const struct plan *plan = within->request.plan;
    *complete = within->unfinished == 0;
    if (!*complete)
        notes_add(
            within->request.notes,
            "Not counted: %ju of %ju calls of %s never returned (exit, exec, longjmp or an exception), so no "
            "total would be right.",
            (uintmax_t)within->unfinished, (uintmax_t)(within->unfinished + within->calls), within->function);
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter *counter = &plan->counters.items[i];
        struct sum *sum = &within->sums[i];
        if (plan->groups.items[counter->group].pass != within->request.pass ||
            counter->source == SOURCE_SYMBOL)
            continue;
        if (counter->source == SOURCE_SYSCALLS) {
            simulated_refuse_syscalls(plan, counter, within->request.notes, &readings[i]);
        } else if (counter->source != SOURCE_KERNEL) {
            readings[i].status = STATUS_NOT_SUPPORTED;
            notes_add(within->request.notes,
                      "Not supported: %s. Within a function only counters can be had, such as task-clock.",
                      plan_counter_name(plan, counter));
        } else if (sum->readings.values) {
            subtract_probes(within, sum, plan_event_of(plan, counter));
            readings[i] = sum->readings;
        } else {
            readings[i].status = STATUS_NOT_COUNTED;
        }
    }
    if (!within->calls && *complete)
        notes_add(within->request.notes, "Not counted: %s was never called.", within->function);
    return within->calls;
}
