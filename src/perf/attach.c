#include "perf/attach.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/clock.h"
#include "machine/family.h"
#include "machine/process.h"

enum { ROUNDS_UNAIDED = 2, ROUNDS_MAX = 200, GLANCE_US = 50, FORKED_BYTES_PER_NS = 4 };

#define CLONE_CPU_NS (NS_PER_MS / 2)        // many times what the kernel needs to make a thread
#define CLONE_PATIENCE_NS (200 * NS_PER_MS) // for a thread that gets no CPU

static bool no_such_task(const struct target *target, pid_t id, struct error *error)
{
    error_set(error, "there is no %s %d", target->kind == TARGET_THREADS ? "thread" : "process", id);
    return remedy(error, "it may have exited; ps -eL lists processes and their threads");
}

// The target's threads, sorted.
static bool list_threads(struct arena *arena, const struct target *target, int_vec *threads,
                         struct error *error)
{
    // One look at a family will do, since covers_every_thread checks it.
    int_vec ids = target->with_descendants ? family_glance(arena, &target->ids) : target->ids, found = {0};
    if (target->kind == TARGET_EVERY_THREAD && !process_list_all(arena, &ids))
        return fail(error, "cannot list processes: %s", strerror(errno));
    vec_each (id, &ids) {
        int_vec own = {.items = id, .count = 1};
        if (target->kind != TARGET_THREADS && !process_threads(arena, *id, &own)) {
            if (errno != ENOENT && errno != ESRCH)
                return fail(error, "cannot list the threads of process %d: %s", *id, strerror(errno));
            continue;
        }
        vec_each (thread, &own)
            vec_push(arena, &found, *thread);
    }
    vec_sort(&found, int_compare);
    *threads = (int_vec){0};
    vec_each (thread, &found)
        if (!threads->count || *vec_last(threads) != *thread)
            vec_push(arena, threads, *thread);
    return true;
}

// A thread born while counters are being opened may or may not have inherited them, and nothing tells which.
// So an attempt stands only if no thread was born during it.
struct attempt {
    struct arena *arena;
    struct counters_request *request;
    struct counters *counters;
    struct error *error;
    unsigned rounds;
    pid_t tracer; // xstat's thread that holds births back, or 0
    bool settled;
};

// A listing can miss a thread while others exit, but the kernel's count is exact. The threads that were
// listed both before and after it was read were alive then, so if there are as many, there was no other.
static bool covers_every_thread(struct arena *arena, const struct target *target, const int_vec *attached)
{
    const int_vec ids = target_ids_now(arena, target);
    vec_each (id, &ids) {
        // A newcomer that is gone already may have left children.
        if (target->with_descendants && !ints_have(attached, *id))
            return false;
        size_t unmatched = process_thread_count(*id);
        int_vec now = {0};
        process_threads(arena, *id, &now);
        vec_each (thread, &now)
            unmatched -= unmatched && ints_have(attached, *thread);
        if (unmatched)
            return false;
    }
    return true;
}

// The CPU time in which any clone of this thread ends. A fork also copies the page tables.
static int64_t clone_cpu_ns(struct arena *arena, const struct target *target, pid_t thread)
{
    struct relative process;
    if (!target->with_descendants || !family_read(arena, thread, &process))
        return CLONE_CPU_NS;
    return CLONE_CPU_NS + (int64_t)(process.resident_bytes / FORKED_BYTES_PER_NS);
}

// A clone copies its parent's counters early, and the new thread shows only at its end. So each thread must
// be seen outside any clone that it began before the counters did: at rest, or after more work than one
// takes.
static void outlast_clones(const struct attempt *attempt)
{
    const struct counters_request *request = attempt->request;
    if (!counters_any_open(attempt->counters) || !process_others_are_runnable())
        return;
    const int64_t deadline = clock_now_ns() + CLONE_PATIENCE_NS;
    vec_each (thread, &request->tasks) {
        if (process_is_at_rest(*thread))
            continue;
        const int64_t enough_ns = clone_cpu_ns(attempt->arena, request->plan->target, *thread);
        while (clock_now_ns() < deadline && counters_task_time(attempt->counters, *thread) < enough_ns &&
               !process_is_at_rest(*thread))
            usleep(GLANCE_US);
    }
}

// A traced thread runs on, but stops at its next clone until its tracer goes.
static void hold_births_of(pid_t thread)
{
    ptrace(PTRACE_SEIZE, thread, NULL, PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK);
}

static void try_once(struct attempt *attempt)
{
    const struct target *target = attempt->request->plan->target;
    int_vec *threads = &attempt->request->tasks;
    counters_close(attempt->counters);
    attempt->counters = NULL;
    if (attempt->tracer && target->with_descendants)
        family_chase(&target->ids, hold_births_of);
    attempt->settled = !list_threads(attempt->arena, target, threads, attempt->error);
    if (attempt->settled)
        return;
    vec_each (thread, threads)
        if (attempt->tracer)
            hold_births_of(*thread);
    *attempt->error = (struct error){0};
    attempt->counters = counters_open(attempt->request, attempt->error);
    // Starting them is part of the attempt: a thread born meanwhile could inherit them still stopped.
    if (attempt->counters && !counters_begin(attempt->counters, attempt->error)) {
        counters_close(attempt->counters);
        attempt->counters = NULL;
    }
    if (attempt->counters && target->kind == TARGET_PROCESSES)
        outlast_clones(attempt);
    const bool is_whole = attempt->counters && counters_are_whole(attempt->counters);
    attempt->settled =
        target->kind != TARGET_PROCESSES || ((is_whole || attempt->rounds >= 2 * ROUNDS_UNAIDED) &&
                                             covers_every_thread(attempt->arena, target, threads));
    attempt->rounds++;
}

// Runs as a thread of its own, whose exit lets go of all that it traced without ever stopping them.
static void *try_holding_births(void *argument)
{
    struct attempt *attempt = argument;
    attempt->tracer = gettid();
    while (!attempt->settled && attempt->rounds < ROUNDS_MAX)
        try_once(attempt);
    return NULL;
}

static void try_from_tracer(struct attempt *attempt)
{
    pthread_t tracer;
    if (pthread_create(&tracer, NULL, try_holding_births, attempt) != 0)
        return;
    pthread_join(tracer, NULL);
    // The join returns before the kernel has let go of the tracees. Until then, a wait for xstat's own
    // children would take a signal from one of them.
    while (tgkill(getpid(), attempt->tracer, 0) == 0)
        usleep(GLANCE_US);
}

struct counters *attach_open(struct arena *arena, struct counters_request *request, struct error *error)
{
    const struct target *target = request->plan->target;
    vec_each (id, &target->ids) {
        if (!process_of_thread(*id)) {
            no_such_task(target, *id, error);
            return NULL;
        }
    }
    struct attempt attempt = {.arena = arena, .request = request, .error = error};
    while (!attempt.settled && attempt.rounds < ROUNDS_UNAIDED)
        try_once(&attempt);
    if (!attempt.settled)
        try_from_tracer(&attempt);
    if (!attempt.settled)
        notes_add(request->notes,
                  "Threads kept starting while xstat attached, so one of those may be missed. "
                  "With permission to trace the process, as root has, that cannot happen.");
    return attempt.counters;
}
