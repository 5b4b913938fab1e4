#include "engine/translate/runner/actions.h"

#include "engine/translate/runner/buffers.h"
#include "engine/translate/runner/guest.h"
#include "engine/translate/runner/lock.h"
#include "engine/translate/runner/signals.h"

enum { SA_HAS_RESTORER = 0x04000000, SA_SHOWS_TAGS = 0x800, SMALLEST_STACK = 2048 };

static int64_t real_sigaction(int number, const struct action *action, struct action *old)
{
    return SYSTEM(rt_sigaction, number, action, old, sizeof action->mask);
}

// A fault that is ignored kills, so ignoring one can be left to the kernel unless the runner needs it.
static bool must_be_caught(int number, const struct action *action)
{
    if (action->handler > HANDLER_IGNORE || number == SIGSEGV || number == SIGTRAP)
        return true;
    return SIGNAL_BIT(number) & FAULT_SIGNALS && action->handler == HANDLER_DEFAULT;
}

static int64_t install(int number, const struct action *action)
{
    if (!must_be_caught(number, action))
        return real_sigaction(number, action, NULL);
    const uint64_t kept = action->handler > HANDLER_IGNORE ? action->flags : SA_RESTART;
    const struct action own = {(uint64_t)entry_handle_signal,
                               (kept & (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT)) | SA_SIGINFO | SA_ONSTACK |
                                   SA_HAS_RESTORER,
                               (uint64_t)entry_return_from_signal, UINT64_MAX};
    return real_sigaction(number, &own, NULL);
}

static bool is_fault_signal(int number)
{
    return (SIGNAL_BIT(number) & FAULT_SIGNALS) != 0;
}

void actions_start(struct process *process)
{
    for (int number = 1; number < NSIG; number++) {
        struct action *action = &process->actions[number];
        const bool was_ignored = action->handler == HANDLER_IGNORE;
        *action = (struct action){.handler = was_ignored};
        if (!is_fault_signal(number))
            continue;
        if (!was_ignored)
            real_sigaction(number, NULL, action);
        install(number, action);
    }
}

void actions_prepare_exec(const struct process *process)
{
    for (int number = 1; number < NSIG; number++)
        if (is_fault_signal(number) && process->actions[number].handler == HANDLER_IGNORE)
            real_sigaction(number, &process->actions[number], NULL);
}

void actions_resume(struct process *process)
{
    for (int number = 1; number < NSIG; number++)
        if (is_fault_signal(number) && process->actions[number].handler == HANDLER_IGNORE)
            install(number, &process->actions[number]);
}

struct action actions_of(const struct process *process, int number)
{
    lock_take();
    const struct action action = process->actions[number];
    lock_release();
    return action;
}

int64_t actions_set(struct process *process, int number, struct action action)
{
    action.mask &= ~UNBLOCKABLE;
    action.flags &= SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER |
                    SA_RESETHAND | SA_HAS_RESTORER | SA_SHOWS_TAGS;
    lock_take();
    const int64_t result = install(number, &action);
    if (result == 0)
        process->actions[number] = action;
    lock_release();
    return result;
}

void actions_surrender(int number)
{
    real_sigaction(number, &(struct action){.handler = HANDLER_DEFAULT}, NULL);
}

int64_t actions_sigaction(struct thread *thread, struct call *call)
{
    const int number = (int)call->arguments[0];
    const uint64_t new_at = call->arguments[1], old_at = call->arguments[2];
    struct action new = {0}, old = {0};
    if (call->arguments[3] != sizeof new.mask)
        return -EINVAL;
    if (new_at && !guest_read(&new, new_at, sizeof new))
        return -EFAULT;
    int64_t result = real_sigaction(number, NULL, &old);
    if (result == 0 && old.handler == (uint64_t)entry_handle_signal)
        old = actions_of(thread->process, number);
    if (result == 0 && new_at)
        result = actions_set(thread->process, number, new);
    return result == 0 && old_at && !guest_write(old_at, &old, sizeof old) ? -EFAULT : result;
}

static int64_t change_mask(struct thread *thread, int how, uint64_t signals)
{
    const uint64_t old = thread->mask, old_real = signals_real_mask(thread);
    if (how == SIG_BLOCK)
        signals |= old;
    else if (how == SIG_UNBLOCK)
        signals = old & ~signals;
    else if (how != SIG_SETMASK)
        return -EINVAL;
    thread->mask = signals & ~UNBLOCKABLE;
    const uint64_t real = signals_real_mask(thread);
    if (real == old_real)
        return 0;
    const int64_t result =
        entry_call(&(struct call){SYS_rt_sigprocmask, {SIG_SETMASK, (uint64_t)&real, 0, sizeof real}});
    if (result != 0)
        thread->mask = old;
    return result;
}

int64_t actions_sigprocmask(struct thread *thread, struct call *call)
{
    const uint64_t new_at = call->arguments[1], old_at = call->arguments[2], old = thread->mask;
    uint64_t signals = 0;
    if (call->arguments[3] != sizeof signals)
        return -EINVAL;
    if (new_at && !guest_read(&signals, new_at, sizeof signals))
        return -EFAULT;
    const int64_t result = new_at ? change_mask(thread, (int)call->arguments[0], signals) : 0;
    return result == 0 && old_at && !guest_write(old_at, &old, sizeof old) ? -EFAULT : result;
}

bool actions_is_on_stack(const struct thread *thread, uint64_t stack)
{
    const stack_t *own = &thread->signal_stack;
    return !((unsigned)own->ss_flags & SS_DISARMS_ITSELF) && stack - (uint64_t)own->ss_sp - 1 < own->ss_size;
}

int64_t actions_set_stack(struct thread *thread, const stack_t *wanted)
{
    const unsigned mode = (unsigned)wanted->ss_flags & ~SS_DISARMS_ITSELF;
    if (actions_is_on_stack(thread, thread->registers.general[RSP]))
        return -EPERM;
    if (mode != 0 && mode != SS_DISABLE && mode != SS_ONSTACK)
        return -EINVAL;
    if (mode != SS_DISABLE && wanted->ss_size < SMALLEST_STACK)
        return -ENOMEM;
    thread->signal_stack = mode == SS_DISABLE ? (stack_t){.ss_flags = wanted->ss_flags} : *wanted;
    return 0;
}

int64_t actions_sigaltstack(struct thread *thread, struct call *call)
{
    const uint64_t new_at = call->arguments[0], old_at = call->arguments[1];
    stack_t new = {0}, old = thread->signal_stack;
    old.ss_flags = (int)((unsigned)old.ss_flags & SS_DISARMS_ITSELF);
    if (!old.ss_size)
        old.ss_flags |= SS_DISABLE;
    else if (actions_is_on_stack(thread, thread->registers.general[RSP]))
        old.ss_flags |= SS_ONSTACK;
    if (new_at && !guest_read(&new, new_at, sizeof new))
        return -EFAULT;
    const int64_t result = new_at ? actions_set_stack(thread, &new) : 0;
    return result == 0 && old_at && !guest_write(old_at, &old, sizeof old) ? -EFAULT : result;
}

// Some calls take a pointer to the mask, and some to a structure that starts with that.
static uint64_t address_of_mask(const struct call *call)
{
    enum { IORING_ENTER_HAS_STRUCTURE = 8 };
    uint64_t structure = call->arguments[5], address = 0;
    switch (call->number) {
    case SYS_rt_sigsuspend:
        return call->arguments[0];
    case SYS_ppoll:
        return call->arguments[3];
    case SYS_io_uring_enter:
        if (!(call->arguments[3] & IORING_ENTER_HAS_STRUCTURE))
            return call->arguments[4];
        structure = call->arguments[4];
        break;
    case SYS_pselect6:
    case SYS_io_pgetevents:
        break;
    default:
        return call->arguments[4];
    }
    return structure && guest_read(&address, structure, sizeof address) ? address : 0;
}

int64_t actions_wait(struct thread *thread, struct call *call)
{
    buffers_allow_writing(call);
    const int64_t result = entry_call(call);
    const uint64_t address = result == -EINTR && thread->pending_count ? address_of_mask(call) : 0;
    thread->was_waiting = address && guest_read(&thread->waiting_mask, address, sizeof thread->waiting_mask);
    return result;
}
