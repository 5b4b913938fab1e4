#include "engine/translate/runner/lock.h"

#include <linux/futex.h>

enum { UNLOCKED, LOCKED, CONTENDED };

static uint32_t state;
static const struct thread *holder;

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

void lock_take(void)
{
    struct thread *thread = thread_self();
    STORE(thread->in_cache, false);
    if (!spin_for_it())
        while (__atomic_exchange_n(&state, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED)
            SYSTEM(futex, &state, FUTEX_WAIT_PRIVATE, CONTENDED);
    holder = thread;
}

void lock_release(void)
{
    holder = NULL;
    if (__atomic_exchange_n(&state, UNLOCKED, __ATOMIC_RELEASE) == CONTENDED)
        SYSTEM(futex, &state, FUTEX_WAKE_PRIVATE, 1);
}

bool lock_is_held_by(const struct thread *thread)
{
    return LOAD(holder) == thread;
}
