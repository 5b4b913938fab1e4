#include "engine/translate/runner/faults.h"

#include "engine/translate/runner/signals.h"

static void raise_fault(struct thread *thread, int number, int code, uint64_t address, uint64_t trap)
{
    signals_set_real_mask(~FAULT_SIGNALS);
    thread->fault = (struct pending){.info = {.si_signo = number, .si_code = code}, .trap = trap};
    thread->fault.info.si_addr = pointer_to(address);
}

void faults_raise_fetch(struct thread *thread, uint64_t address, bool is_executable)
{
    uint8_t is_present = 0;
    if ((int64_t)(address << 16) >> 16 != (int64_t)address) {
        faults_raise_protection(thread);
        return;
    }
    const bool is_mapped = SYSTEM(mincore, round_down(address, PAGE), PAGE, &is_present) == 0;
    if (is_executable)
        raise_fault(thread, SIGBUS, BUS_ADRERR, address, TRAP_PAGE);
    else
        raise_fault(thread, SIGSEGV, is_mapped ? SEGV_ACCERR : SEGV_MAPERR, address, TRAP_PAGE);
    thread->fault.error = PAGE_FAULT_USER | PAGE_FAULT_FETCH | (is_present & PAGE_FAULT_PRESENT);
    thread->fault.address = address;
    thread->registers.flags |= FLAG_RESUME;
}

void faults_raise_invalid(struct thread *thread)
{
    raise_fault(thread, SIGILL, ILL_ILLOPN, thread->registers.pc, TRAP_INVALID);
    thread->registers.flags |= FLAG_RESUME;
}

void faults_raise_protection(struct thread *thread)
{
    raise_fault(thread, SIGSEGV, SI_KERNEL, 0, TRAP_PROTECTION);
    thread->registers.flags |= FLAG_RESUME;
}

void faults_raise_breakpoint(struct thread *thread, uint8_t length)
{
    raise_fault(thread, SIGTRAP, SI_KERNEL, 0, TRAP_BREAKPOINT);
    thread->trap_length = length;
}

void faults_raise_bad_frame(struct thread *thread)
{
    raise_fault(thread, SIGSEGV, SI_KERNEL, 0, 0);
    thread->frame_is_bad = true;
}
