#include "engine/translate/runner/lock.h"

#include <linux/futex.h>

#include "engine/translate/runner/failure.h"
#include "engine/translate/runner/threads.h"

enum { UNLOCKED, LOCKED, CONTENDED };

static uint32_t state;
static int32_t holder;

// It is seldom held for more than a few microseconds, which is less than it takes to sleep.
static bool spin_for_it(void)
{
    for (int tries = 0; tries < 100; tries++) {
        if (LOAD(state) == UNLOCKED && REPLACE(state, UNLOCKED, LOCKED))
            return true;
        __builtin_ia32_pause();
    }
    return false;
}

// A child that shares the process's memory may outlive a holder that was killed, or the other way round.
static void wait_for_it(void)
{
    const struct timespec patience = {.tv_sec = 1};
    while (__atomic_exchange_n(&state, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED) {
        if (SYSTEM(futex, &state, FUTEX_WAIT_PRIVATE, CONTENDED, &patience) != -ETIMEDOUT)
            continue;
        const int32_t task = LOAD(holder);
        if (threads_is_dead(task) && LOAD(holder) == task)
            failure_stop(FAULT_INTERNAL, "shares memory with a process that was killed inside the engine", 0);
    }
}

void lock_take(void)
{
    struct thread *thread = thread_self();
    STORE(thread->in_cache, false);
    if (!spin_for_it())
        wait_for_it();
    STORE(holder, thread->task);
}

void lock_release(void)
{
    STORE(holder, 0);
    if (__atomic_exchange_n(&state, UNLOCKED, __ATOMIC_RELEASE) == CONTENDED)
        SYSTEM(futex, &state, FUTEX_WAKE_PRIVATE, 1);
}
