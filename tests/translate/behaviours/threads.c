// Threads, and control flow that leaves the order of calls and returns.
#include <sched.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <ucontext.h>

#include "behaviours.h"

static pthread_barrier_t barrier;

static void *meet_and_work(void *unused)
{
    pthread_barrier_wait(&barrier);
    return work_in_thread(unused);
}

BEHAVIOUR(thousand, "thread-thousand", 1000)
{
    static pthread_t threads[1000];
    pthread_barrier_init(&barrier, NULL, 1000);
    for (int i = 0; i < 1000; i++)
        threads[i] = start_thread(meet_and_work, NULL);
    for (int i = 0; i < 1000; i++)
        pthread_join(threads[i], NULL);
}

BEHAVIOUR(in_turn, "thread-one-after-another", 500)
{
    for (int i = 0; i < 500; i++)
        pthread_join(start_thread(work_in_thread, NULL), NULL);
}

static atomic_int flags[2], round_reached[2];
static int seen[2];
static atomic_bool is_done;

// Both threads store and then load. Only if they run at the same moment can each miss the other's store.
static void *store_then_load(void *side)
{
    const int me = side != NULL;
    for (int round = 1; !is_done; round += 2) {
        round_reached[me] = round;
        while (round_reached[!me] < round && !is_done)
            continue;
        atomic_store_explicit(&flags[me], round, memory_order_relaxed);
        atomic_signal_fence(memory_order_seq_cst);
        seen[me] = atomic_load_explicit(&flags[!me], memory_order_relaxed) == round;
        round_reached[me] = round + 1;
        while (round_reached[!me] <= round && !is_done)
            continue;
        if (!seen[0] && !seen[1])
            is_done = true;
    }
    return NULL;
}

BEHAVIOUR(parallel, "thread-parallel", 0)
{
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    if (CPU_COUNT(&cpus) < 2)
        skip("needs two CPUs");
    const pthread_t other = start_thread(store_then_load, &cpus);
    store_then_load(NULL);
    pthread_join(other, NULL);
}

static atomic_long total;
static _Thread_local long own;

static void *add_up(void *unused)
{
    for (int i = 0; i < 200000; i++) {
        total++;
        (*(volatile long *)&own)++;
    }
    REQUIRE(own == 200000);
    return work_in_thread(unused);
}

BEHAVIOUR(atomics, "thread-atomics", 4)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        threads[i] = start_thread(add_up, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    SHOW(total);
}

static void *outlive(void *first)
{
    pthread_join(*(pthread_t *)first, NULL);
    work();
    exit(5);
}

BEHAVIOUR(first_leaves, "thread-outlives-the-first", 2)
{
    static pthread_t first;
    first = pthread_self();
    start_thread(outlive, &first);
    work();
    pthread_exit(NULL);
}

static void *work_and_wait(void *unused)
{
    work();
    pthread_barrier_wait(&barrier);
    pause();
    return unused;
}

static void leave_a_thread_waiting(void)
{
    pthread_barrier_init(&barrier, NULL, 2);
    start_thread(work_and_wait, NULL);
    pthread_barrier_wait(&barrier);
}

BEHAVIOUR(abandoned, "thread-ended-by-exit", 1)
{
    leave_a_thread_waiting();
}

static void *execute(void *unused)
{
    (void)unused;
    work();
    become("work");
}

BEHAVIOUR(executes, "thread-executes", 4)
{
    leave_a_thread_waiting();
    work();
    pthread_join(start_thread(execute, NULL), NULL);
}

// Keeps the engine busy with changes to the address space.
static void *allocate(void *unused)
{
    while (!is_done) {
        void *volatile block = malloc(40 << 20);
        free(block);
    }
    return unused;
}

BEHAVIOUR(forks, "thread-forks-beside-others", 0)
{
    const pthread_t other = start_thread(allocate, NULL);
    for (int i = 0; i < 20; i++) {
        const pid_t child = fork();
        if (child == 0)
            _exit(pthread_join(start_thread(work_in_thread, NULL), NULL));
        show_end_of(child);
    }
    is_done = true;
    pthread_join(other, NULL);
}

static void say(void *text)
{
    puts(text);
}

static void *await_cancellation(void *spins)
{
    pthread_cleanup_push(say, "cleaned up");
    if (spins)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); // NOLINT(cert-pos47-c): the case in point
    is_done = true;
    while (is_done)
        if (!spins)
            pause();
    pthread_cleanup_pop(0);
    return NULL;
}

BEHAVIOUR(cancelled, "thread-cancel", 0)
{
    for (int spins = 0; spins < 2; spins++) {
        is_done = false;
        const pthread_t thread = start_thread(await_cancellation, spins ? &spins : NULL);
        while (!is_done)
            sched_yield();
        usleep(5000);
        void *result = NULL;
        pthread_cancel(thread);
        pthread_join(thread, &result);
        SHOW(result == PTHREAD_CANCELED);
    }
}

static jmp_buf landing;

__attribute__((noinline)) static void descend(int depth)
{
    if (depth == 0)
        longjmp(landing, 1);
    if (depth > 0)
        descend(depth - 1);
    own++;
}

BEHAVIOUR(jumps, "flow-longjmp", 1000)
{
    for (volatile int i = 0; i < 1000; i++) {
        if (!setjmp(landing))
            descend(i % 50);
        work();
    }
    SHOW(own);
}

static ucontext_t scheduler, coroutines[2];

static void take_turns(int me)
{
    for (int i = 0; i < 100; i++) {
        work();
        own = own * 3 % 1000003 + me;
        swapcontext(&coroutines[me], &coroutines[!me]);
    }
}

BEHAVIOUR(contexts, "flow-ucontext", 200)
{
    static char stacks[2][1 << 16];
    for (volatile int i = 0; i < 2; i++) {
        getcontext(&coroutines[i]);
        coroutines[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        coroutines[i].uc_link = &scheduler;
        makecontext(&coroutines[i], (void (*)(void))take_turns, 1, i);
    }
    swapcontext(&scheduler, &coroutines[0]);
    SHOW(own);
}

int throw_and_catch(int times);

BEHAVIOUR(exceptions, "flow-exceptions", 1)
{
    SHOW(throw_and_catch(200));
    work();
}

// Work in libc that takes the same path on every CPU.
BEHAVIOUR(in_libc, "libc", HELPER)
{
    for (volatile long i = 0; i < size; i++) {
        own += strtol("123456", NULL, 10) + random() + getuid();
        if (!setjmp(landing))
            descend(3);
    }
}
