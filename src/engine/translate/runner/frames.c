#include "engine/translate/runner/frames.h"

#include "engine/translate/runner/actions.h"
#include "engine/translate/runner/counts.h"
#include "engine/translate/runner/faults.h"
#include "engine/translate/runner/guest.h"
#include "engine/translate/runner/pages.h"
#include "engine/translate/runner/signals.h"
#include "engine/translate/runner/window.h"

enum { RED_ZONE = 128, FP_ALIGNMENT = 64, STACK_ALIGNMENT = 16 };

struct frame {
    uint64_t returns_to;
    struct context context;
    siginfo_t info;
};

_Static_assert(sizeof(struct frame) == 440, "as the kernel's rt_sigframe");

// The frame's address, or 0 if it cannot be written.
static uint64_t write_frame(const struct thread *thread, const struct pending *signal,
                            const struct action *action)
{
    const stack_t *alternate = &thread->signal_stack;
    const uint64_t stack = thread->registers.general[RSP];
    bool is_on_alternate = actions_is_on_stack(thread, stack);
    uint64_t top = stack - RED_ZONE;
    if (action->flags & SA_ONSTACK && alternate->ss_size && !actions_is_on_stack(thread, top)) {
        top = (uint64_t)alternate->ss_sp + alternate->ss_size;
        is_on_alternate = true;
    }
    const uint64_t fp_at = round_down(top - thread->fp_size, FP_ALIGNMENT);
    const uint64_t frame_at = round_down(fp_at - sizeof(struct frame), STACK_ALIGNMENT) - sizeof(uint64_t);
    if (is_on_alternate && frame_at <= (uint64_t)alternate->ss_sp)
        return 0;
    struct frame frame = {
        .returns_to = action->restorer,
        .context = {.flags = thread->frame_flags, .stack = *alternate, .mask = thread->mask},
        .info = signal->info};
    mcontext_t *machine = &frame.context.machine;
    signals_write_registers(&thread->registers, machine);
    machine->gregs[REG_CSGSFS] = (greg_t)thread->frame_segments;
    machine->gregs[REG_ERR] = (greg_t)signal->error;
    machine->gregs[REG_TRAPNO] = (greg_t)signal->trap;
    machine->gregs[REG_OLDMASK] = (greg_t)thread->mask;
    machine->gregs[REG_CR2] = (greg_t)signal->address;
    machine->fpregs = pointer_to(fp_at);
    return guest_write(fp_at, thread->fp_state, thread->fp_size) &&
                   guest_write(frame_at, &frame, sizeof frame)
               ? frame_at
               : 0;
}

static _Noreturn void die_of(const siginfo_t *info)
{
    actions_surrender(info->si_signo);
    signals_put_back(info);
    // The first process of a namespace ignores what it sends itself, but not a fault.
    actions_surrender(SIGSEGV);
    for (;;)
        entry_save_fp();
}

static void start_handler(struct thread *thread, const struct pending *signal, struct action action,
                          uint64_t mask)
{
    const int number = signal->info.si_signo;
    struct registers *registers = &thread->registers;
    if (!thread->fp_size)
        entry_save_fp();
    const uint64_t frame_at = write_frame(thread, signal, &action);
    if (!frame_at) {
        faults_raise_bad_frame(thread);
        if (number == SIGSEGV)
            die_of(&thread->fault.info);
        return;
    }
    thread->fp_size = 0;
    registers->pc = action.handler;
    registers->general[RSP] = frame_at;
    registers->general[RDI] = (uint64_t)number;
    registers->general[RSI] = frame_at + offsetof(struct frame, info);
    registers->general[RDX] = frame_at + offsetof(struct frame, context);
    registers->general[RAX] = 0;
    registers->flags &= ~(uint64_t)(FLAG_DIRECTION | FLAG_RESUME);
    thread->mask = mask | action.mask | (action.flags & SA_NODEFER ? 0 : SIGNAL_BIT(number));
    if ((unsigned)thread->signal_stack.ss_flags & SS_DISARMS_ITSELF)
        thread->signal_stack = (stack_t){.ss_flags = SS_DISABLE};
    if (action.flags & SA_RESETHAND) {
        action.handler = HANDLER_DEFAULT;
        actions_set(thread->process, number, action);
    }
}

static void deliver_fault(struct thread *thread, struct pending *fault)
{
    siginfo_t *info = &fault->info;
    const int number = info->si_signo;
    if (number == SIGSEGV && info->si_code == SEGV_ACCERR && fault->error & PAGE_FAULT_WRITE &&
        pages_explain_fault((uint64_t)info->si_addr))
        return;
    if (number == SIGILL || number == SIGFPE)
        info->si_addr = pointer_to(thread->registers.pc);
    const struct action action = actions_of(thread->process, number);
    if (action.handler <= HANDLER_IGNORE || thread->mask & SIGNAL_BIT(number))
        die_of(info);
    start_handler(thread, fault, action, thread->mask);
}

// False if it is for the kernel after all: the program blocks it, or has no handler any more.
static bool deliver_signal(struct thread *thread, struct pending *signal)
{
    const int number = signal->info.si_signo;
    const uint64_t mask = thread->was_waiting ? thread->waiting_mask : thread->mask;
    if (mask & SIGNAL_BIT(number) & FAULT_SIGNALS)
        return false;
    const struct action action = actions_of(thread->process, number);
    if (action.handler == HANDLER_DEFAULT) {
        if (SIGNAL_BIT(number) & FAULT_SIGNALS)
            actions_surrender(number);
        return false;
    }
    if (number == SIGSYS && signal->info.si_code > 0)
        signal->info.si_call_addr = pointer_to(thread->registers.pc);
    if (action.handler != HANDLER_IGNORE)
        start_handler(thread, signal, action, mask);
    return true;
}

static void put_back_pending(struct thread *thread, size_t first)
{
    signals_set_real_mask(UINT64_MAX);
    for (size_t i = first; i < thread->pending_count; i++) {
        thread->put_back |= SIGNAL_BIT(thread->pending[i].info.si_signo);
        signals_put_back(&thread->pending[i].info);
    }
    thread->pending_count = 0;
}

// A frame that cannot be written raises a fault, which is delivered in the same go.
void frames_deliver(struct thread *thread)
{
    const bool has_signal = LOAD(thread->pending_count) != 0;
    size_t delivered = 0;
    if (has_signal && !thread->frame_is_bad) {
        if (thread->trap_length)
            counts_step_back(thread, thread->trap_length, false);
        thread->fault.info.si_signo = 0;
        delivered = deliver_signal(thread, &thread->pending[0]);
    }
    while (thread->fault.info.si_signo) {
        struct pending fault = thread->fault;
        thread->fault.info.si_signo = 0;
        deliver_fault(thread, &fault);
    }
    thread->trap_length = 0;
    thread->was_waiting = thread->frame_is_bad = false;
    if (!REPLACE(thread->pending_count, (uint8_t)delivered, 0))
        put_back_pending(thread, delivered);
    signals_set_real_mask(signals_real_mask(thread));
}

// The kernel loads the floating-point state, so it also checks it. The same call sets the mask.
static void load_fp_state(struct thread *thread, const struct context *saved)
{
    struct context own = {.flags = saved->flags,
                          .stack = thread_handler_stack(thread),
                          .machine.fpregs = saved->machine.fpregs,
                          .mask = signals_real_mask(thread)};
    uint16_t code_segment = 0, stack_segment = 0;
    __asm__("mov %%cs, %0; mov %%ss, %1" : "=r"(code_segment), "=r"(stack_segment));
    own.machine.gregs[REG_CSGSFS] = (greg_t)((uint64_t)stack_segment << 48 | code_segment);
    own.machine.gregs[REG_RIP] = (greg_t)entry_load_fp_end;
    entry_load_fp(&own, &own.machine.gregs[REG_RSP]);
}

int64_t frames_sigreturn(struct thread *thread, struct call *call)
{
    (void)call;
    struct context saved;
    if (!guest_read(&saved, thread->registers.general[RSP], sizeof saved)) {
        faults_raise_bad_frame(thread);
        return 0;
    }
    if (!signals_block_all())
        return CALL_NOT_STARTED;
    thread->mask = saved.mask & ~UNBLOCKABLE;
    signals_read_registers(&thread->registers, &saved.machine);
    actions_set_stack(thread, &saved.stack);
    load_fp_state(thread, &saved);
    window_note_stack(thread);
    return CALL_SET_REGISTERS;
}
