#include "engine/translate/runner/signals.h"

#include "engine/translate/runner/entry.h"
#include "engine/translate/runner/failure.h"
#include "engine/translate/runner/marks.h"

static const uint8_t in_context[REGISTER_COUNT] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                                   REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                   REG_R12, REG_R13, REG_R14, REG_R15};

void signals_read_registers(struct registers *registers, const mcontext_t *machine)
{
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        registers->general[i] = (uint64_t)machine->gregs[in_context[i]];
    registers->flags = (uint64_t)machine->gregs[REG_EFL];
    registers->pc = (uint64_t)machine->gregs[REG_RIP];
}

void signals_write_registers(const struct registers *registers, mcontext_t *machine)
{
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        machine->gregs[in_context[i]] = (greg_t)registers->general[i];
    machine->gregs[REG_EFL] = (greg_t)registers->flags;
    machine->gregs[REG_RIP] = (greg_t)registers->pc;
}

uint64_t signals_real_mask(struct thread *thread)
{
    thread->put_back &= thread->mask;
    return (thread->mask & ~SIGNAL_BIT(SIGSEGV)) | thread->put_back;
}

void signals_set_real_mask(uint64_t mask)
{
    SYSTEM(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

bool signals_block_all(void)
{
    static const uint64_t all = UINT64_MAX;
    return entry_call(&(struct call){SYS_rt_sigprocmask, {SIG_SETMASK, (uint64_t)&all, 0, sizeof all}}) == 0;
}

void signals_put_back(const siginfo_t *info)
{
    const int64_t process = SYSTEM(getpid), task = SYSTEM(gettid);
    if (SYSTEM(rt_tgsigqueueinfo, process, task, info->si_signo, info) < 0)
        SYSTEM(tgkill, process, task, info->si_signo);
}

// The state ends with a note of its size, unless the CPU has no XSAVE. With none in the frame, the kernel
// returns to a fresh state, which is what a handler starts with.
static void take_fp_state(struct thread *thread, struct context *context)
{
    enum { LEGACY_BYTES = 512, NOTE_AT = 464 };
    const uint8_t *state = (const uint8_t *)context->machine.fpregs;
    const struct _fpx_sw_bytes *note = (const void *)(state + NOTE_AT);
    thread->fp_size = note->magic1 == FP_XSTATE_MAGIC1 ? note->extended_size : LEGACY_BYTES;
    if (thread->fp_size > sizeof thread->fp_state)
        failure_stop(FAULT_UNSUPPORTED, "has more registers than the engine can save", 0);
    memcpy(thread->fp_state, state, thread->fp_size);
    thread->frame_flags = context->flags;
    thread->frame_segments = (uint64_t)context->machine.gregs[REG_CSGSFS];
    context->machine.fpregs = NULL;
}

static void handle_own_fault(struct thread *thread, struct context *context)
{
    greg_t *pc = &context->machine.gregs[REG_RIP];
    if (*pc == (greg_t)entry_copy_instruction) {
        *pc = (greg_t)entry_copy_end;
    } else if (*pc == (greg_t)entry_save_fp_instruction) {
        take_fp_state(thread, context);
        *pc = (greg_t)entry_save_fp_end;
    } else {
        failure_stop(FAULT_INTERNAL, "made the engine crash", (uint64_t)*pc);
    }
}

// Takes the program's state from a mark, and sends the thread into the runner.
static void leave_cache(struct thread *thread, struct context *context, struct mark mark,
                        const struct span *span)
{
    struct registers *registers = &thread->registers;
    signals_read_registers(registers, &context->machine);
    registers->pc = span->pc + mark.program;
    if (mark.state & MARK_PUSHED)
        registers->general[RSP] += sizeof(uint64_t);
    if (mark.state & MARK_SAVED_RCX)
        registers->general[RCX] = thread->saved_rcx;
    if (mark.state & MARK_SAVED_R11)
        registers->general[R11] = thread->saved_r11;
    if (mark.borrowed != RAX)
        registers->general[mark.borrowed] = thread->saved_scratch;
    thread->cut = *span;
    thread->cut_was_counted = (mark.state & MARK_COUNTED) != 0;
    thread->in_engine = true;
    context->machine.gregs[REG_RIP] = (greg_t)entry_resume;
}

static struct pending pending_of(const siginfo_t *info, const mcontext_t *machine)
{
    return (struct pending){*info, (uint64_t)machine->gregs[REG_ERR], (uint64_t)machine->gregs[REG_TRAPNO],
                            (uint64_t)machine->gregs[REG_CR2]};
}

// Only FAULT_SIGNALS can follow the first, and the kernel too merges those that are pending twice.
static void add_pending(struct thread *thread, const siginfo_t *info, const mcontext_t *machine)
{
    for (size_t i = 0; i < thread->pending_count; i++)
        if (thread->pending[i].info.si_signo == info->si_signo)
            return;
    thread->pending[thread->pending_count++] = pending_of(info, machine);
}

// A crash handler may send itself the fault that it got, which then arrives as a system call returns.
static bool follows_system_call(uint64_t pc)
{
    return pc > RUNNER_AT && pc < RUNNER_END && memcmp(pointer_to(pc - 2), "\x0f\x05", 2) == 0;
}

// A signal that is no fault may find the thread in the middle of a sequence of the runner's own. The thread
// is then stepped until it is at a clean mark, or in the runner.
void signals_handle(int number, siginfo_t *info, void *context_)
{
    struct context *context = context_;
    struct thread *thread = thread_self();
    greg_t *machine = context->machine.gregs;
    const uint64_t pc = (uint64_t)machine[REG_RIP];
    const bool is_step = number == SIGTRAP && info->si_code == TRAP_TRACE;
    const bool is_fault = SIGNAL_BIT(number) & FAULT_SIGNALS && number != SIGTRAP && info->si_code > 0 &&
                          !(thread->in_engine && follows_system_call(pc));
    if (is_fault && thread->in_engine) {
        handle_own_fault(thread, context);
        return;
    }
    if (is_step && !thread->pending_count)
        failure_stop(FAULT_UNSUPPORTED, "set the trap flag", 0);
    if (number == SIGSYS && info->si_code > 0 && pc != (uint64_t)entry_call_end)
        failure_stop(FAULT_UNSUPPORTED, "has a seccomp filter that traps a system call of the engine's", 0);
    if (is_fault)
        thread->fault = pending_of(info, &context->machine);
    else if (!is_step)
        add_pending(thread, info, &context->machine);
    context->mask = ~FAULT_SIGNALS;
    machine[REG_EFL] &= ~FLAG_TRAP;
    if (thread->in_engine) {
        if (pc >= (uint64_t)entry_call_check && pc <= (uint64_t)entry_call_instruction)
            machine[REG_RIP] = (greg_t)entry_call_interrupted;
        return;
    }
    struct mark mark;
    struct span span;
    if (marks_find(pc, &mark, &span) && (is_fault || mark.state & MARK_CLEAN))
        leave_cache(thread, context, mark, &span);
    else if (is_fault)
        failure_stop(FAULT_INTERNAL, "crashed in code of the engine's", pc);
    else
        machine[REG_EFL] |= FLAG_TRAP;
}
