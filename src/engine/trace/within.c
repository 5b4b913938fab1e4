#include "engine/trace/within.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "engine/trace/elsewhere.h"
#include "engine/trace/sums.h"

// During a call, a thread's first traps watch for these.
enum { RETURN_TRAP, SWITCH_TRAP, TRAPS_OF_A_CALL };

struct within {
    struct counters_request request;
    struct offsets *offsets;
    const char *function;
    struct sums sums;
    struct elsewhere elsewhere;
    bool is_calibrating; // some thread is
    uint64_t calls, unfinished;
    const char *lost; // why the calls cannot be followed; or NULL
};

static const char ON_OTHER_STACK[] = "runs in a coroutine or a goroutine, or switches to one, so what its "
                                     "thread does until it returns need not be its own work";
static const char STOPPED_LATE[] = "ran on past a breakpoint before it could be stopped";

struct within *within_new(struct arena *arena, const struct counters_request *request,
                          struct offsets *offsets, const char *function, pid_t command, struct error *error)
{
    struct within *within = arena_new(arena, struct within);
    *within = (struct within){.request = *request, .offsets = offsets, .function = function};
    within->request.inherit = within->request.has_rusage = false;
    within->request.already_running = true;
    within->sums = sums_new(arena, &within->request);
    if (request->inherit && !elsewhere_open(&within->elsewhere, command, error))
        return NULL;
    return within;
}

void within_close(struct within *within)
{
    elsewhere_close(&within->elsewhere);
}

size_t within_traps_needed(const struct symbol_site *function)
{
    size_t entries = 0;
    for (const struct symbol_site *site = function; site; site = site->next)
        entries += !site->is_reentry;
    return registers_return_reads_stack ? MAX(entries, TRAPS_OF_A_CALL) : entries + TRAPS_OF_A_CALL;
}

static bool set_traps(const struct within *within, struct within_thread *thread, struct error *error)
{
    struct trap_point points[BREAKPOINTS_MAX] = {0};
    size_t count = 0;
    if (thread->inside) {
        points[RETURN_TRAP] = registers_return_reads_stack
                                  ? (struct trap_point){thread->frame.sp, true}
                                  : (struct trap_point){thread->frame.return_address, false};
        points[SWITCH_TRAP].address = thread->stack.switcher;
        count = TRAPS_OF_A_CALL;
    }
    const bool watches_entries = !thread->inside || !registers_return_reads_stack;
    for (const struct symbol_site *site = thread->function.site; site && watches_entries; site = site->next) {
        if (count == BREAKPOINTS_MAX)
            return trap_fail_to_open(within->function, ENOSPC, error);
        if (!site->is_reentry)
            points[count++].address = binding_address(&thread->function, site);
    }
    // A stop costs more for each debug register in use, so it is measured with those of a call.
    if (thread->is_calibrating && count == SWITCH_TRAP)
        points[SWITCH_TRAP].address = thread->stack.switcher;
    for (size_t i = 0; i < BREAKPOINTS_MAX; i++)
        if (!trap_set(&thread->traps[i], &thread->owner, within->lost ? (struct trap_point){0} : points[i],
                      error))
            return false;
    return true;
}

bool within_arm(const struct within *within, struct within_thread *thread, const struct binding *function,
                struct error *error)
{
    thread->function = *function;
    return set_traps(within, thread, error);
}

static bool is_at_entry(const struct within_thread *thread, uint64_t pc)
{
    for (const struct symbol_site *site = thread->function.site; site; site = site->next)
        if (!site->is_reentry && binding_address(&thread->function, site) == pc)
            return true;
    return false;
}

// Whether xstat is within a few files of its limit; a counter that fails gives back those of its group.
static bool lacks_files(size_t needed)
{
    const int fd = open("/", O_PATH | O_CLOEXEC);
    if (fd < 0)
        return errno == EMFILE;
    const bool lacks = needed > 1 && lacks_files(needed - 1);
    close(fd);
    return lacks;
}

static bool open_counters(struct within *within, struct within_thread *thread, struct error *error)
{
    within->request.tasks = (int_vec){.items = &thread->owner.tid, .count = 1};
    thread->counters = counters_open(&within->request, error);
    within->request.tasks = (int_vec){0};
    if (thread->counters)
        return counters_begin(thread->counters, error);
    if (lacks_files(within->request.plan->counters.count))
        trap_fail_to_open("a counter", EMFILE, error);
    return false;
}

// The first trap is always set, so its time is the thread's.
static uint64_t own_time(const struct within_thread *thread)
{
    return thread->traps[RETURN_TRAP].last.enabled;
}

static bool begin_call(struct within *within, struct within_thread *thread, struct error *error)
{
    thread->inside = true;
    thread->entered_ns = own_time(thread);
    elsewhere_enter(&within->elsewhere);
    return counters_collect(thread->counters, false, error);
}

static void end_call(struct within *within, struct within_thread *thread, bool has_returned)
{
    thread->inside = false;
    within->calls += has_returned;
    within->unfinished += !has_returned;
    elsewhere_leave(&within->elsewhere, own_time(thread) - thread->entered_ns);
}

static bool calibrate(struct within *within, struct within_thread *thread, const struct registers *registers,
                      struct error *error)
{
    if (!counters_collect(thread->counters, true, error))
        return false;
    sums_add_calibration(&within->sums, thread->counters);
    if (within->sums.calibrations < CALIBRATIONS) {
        registers_repeat_stop(thread->owner.tid, registers);
        return true;
    }
    within->is_calibrating = thread->is_calibrating = false;
    return begin_call(within, thread, error);
}

// Calibrating empties the thread's counters, so it is done at a thread's first call.
static bool stop_at_entry(struct within *within, struct within_thread *thread,
                          const struct registers *registers, struct error *error)
{
    const pid_t tid = thread->owner.tid;
    bool is_on_own_stack = false;
    if (!stack_holds(&thread->stack, within->offsets, tid, registers->sp, thread->function.site->path,
                     &is_on_own_stack, error))
        return false;
    if (!is_on_own_stack) {
        within->lost = ON_OTHER_STACK;
        return true;
    }
    thread->frame = registers_frame(tid, registers);
    if (thread->is_calibrating)
        return calibrate(within, thread, registers, error);
    const bool is_first = !thread->counters;
    if (is_first && !open_counters(within, thread, error))
        return false;
    if (!is_first || within->is_calibrating || within->sums.calibrations == CALIBRATIONS)
        return begin_call(within, thread, error);
    within->is_calibrating = thread->is_calibrating = true;
    registers_repeat_stop(tid, registers);
    return counters_collect(thread->counters, false, error);
}

static bool stop_inside(struct within *within, struct within_thread *thread,
                        const struct registers *registers, struct error *error)
{
    const bool is_at_return = registers->pc == thread->frame.return_address;
    if (registers->pc == thread->stack.switcher) {
        within->lost = ON_OTHER_STACK;
        return true;
    }
    if (!registers_return_reads_stack && !is_at_return && !is_at_entry(thread, registers->pc)) {
        within->lost = STOPPED_LATE;
        return true;
    }
    const enum frame_state state = registers_frame_state(thread->owner.tid, registers, &thread->frame);
    if (state != FRAME_ACTIVE)
        end_call(within, thread, state == FRAME_RETURNED);
    // An entry's own trap does not fire twice for one arrival.
    if (state == FRAME_ABANDONED && !registers_return_reads_stack && !is_at_return)
        return stop_at_entry(within, thread, registers, error);
    return state != FRAME_RETURNED || counters_collect(thread->counters, true, error);
}

bool within_handle_stop(struct within *within, struct within_thread *thread, struct error *error)
{
    uint64_t hits = 0;
    for (size_t i = 0; i < BREAKPOINTS_MAX; i++)
        hits += trap_take_hits(&thread->traps[i]);
    within->sums.stops += thread->inside;
    const bool was_interrupted = thread->is_calibrating && !registers_return_reads_stack;
    struct registers registers;
    if (within->lost || !(hits || was_interrupted) || !registers_read(thread->owner.tid, &registers))
        return true;
    if (thread->inside)
        return stop_inside(within, thread, &registers, error);
    if (is_at_entry(thread, registers.pc))
        return stop_at_entry(within, thread, &registers, error);
    within->lost = STOPPED_LATE;
    return true;
}

void within_forget(struct within *within, struct within_thread *thread)
{
    if (thread->inside)
        end_call(within, thread, false);
    if (thread->is_calibrating) {
        within->is_calibrating = false;
        within->unfinished++;
    }
    for (size_t i = 0; i < BREAKPOINTS_MAX; i++)
        trap_close(&thread->traps[i]);
    if (thread->counters)
        sums_add(&within->sums, thread->counters);
    counters_close(thread->counters);
    *thread = (struct within_thread){0};
}

uint64_t within_take(struct within *within, struct counter_readings *readings, bool *complete)
{
    struct notes *notes = within->request.notes;
    *complete = !within->unfinished && !within->lost;
    if (within->lost)
        notes_add(notes, "Not counted: %s %s. calls: alone can count its calls.", within->function,
                  within->lost);
    else if (within->unfinished)
        notes_add(
            notes,
            "Not counted: %ju of %ju calls of %s never returned (exit, exec, longjmp or an exception), so no "
            "total would be right.",
            (uintmax_t)within->unfinished, (uintmax_t)(within->unfinished + within->calls), within->function);
    else if (within->calls)
        elsewhere_note(&within->elsewhere, within->function, notes);
    sums_take(&within->sums, readings);
    return within->calls;
}
