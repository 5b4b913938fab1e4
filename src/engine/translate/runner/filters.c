#include "engine/translate/runner/filters.h"

#include <linux/seccomp.h>

#include "engine/translate/runner/shared.h"

int64_t filters_install(struct thread *thread, struct call *call)
{
    const bool installs = call->number == SYS_prctl || call->arguments[0] <= SECCOMP_SET_MODE_FILTER;
    const int64_t result = entry_call(call);
    if (installs && result >= 0 && REPLACE(thread->process->is_filtered, false, true))
        filters_note_child(thread->process);
    return result;
}

void filters_note_child(const struct process *process)
{
    if (process->is_filtered)
        __atomic_fetch_add(&ledger->filtered, 1, __ATOMIC_RELAXED);
}

void filters_note_exit(struct process *process)
{
    if (REPLACE(process->is_filtered, true, false))
        __atomic_fetch_sub(&ledger->filtered, 1, __ATOMIC_RELAXED);
}
