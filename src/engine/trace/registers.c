#include "engine/trace/registers.h"

#include <assert.h>
#include <elf.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#if defined(__x86_64__) || defined(__aarch64__)

const bool registers_supported = true;

static_assert(sizeof(struct user_regs_struct) <= sizeof((struct registers){0}.raw),
              "`raw` must hold the kernel's register set");

static struct user_regs_struct unpack(const struct registers *registers)
{
    struct user_regs_struct native;
    memcpy(&native, registers->raw, sizeof native);
    return native;
}

static bool store(pid_t tid, struct user_regs_struct native)
{
    return ptrace(PTRACE_SETREGSET, tid, (long)NT_PRSTATUS, &(struct iovec){&native, sizeof native}) == 0;
}

// A 32-bit task has a shorter set.
static bool load(pid_t tid, struct registers *registers)
{
    struct iovec vector = {registers->raw, sizeof(struct user_regs_struct)};
    if (ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &vector) != 0)
        return false;
    return vector.iov_len == sizeof(struct user_regs_struct);
}

#endif

#if defined(__x86_64__)

const bool registers_return_reads_stack = true;

bool registers_read(pid_t tid, struct registers *registers)
{
    if (!load(tid, registers))
        return false;
    const struct user_regs_struct native = unpack(registers);
    registers->pc = native.rip;
    registers->sp = native.rsp;
    registers->result = native.rax;
    return true;
}

struct frame registers_frame(pid_t tid, const struct registers *registers)
{
    return (struct frame){registers->pc, registers->sp,
                          (uint64_t)ptrace(PTRACE_PEEKDATA, tid, registers->sp, NULL)};
}

bool registers_return(pid_t tid, const struct registers *registers)
{
    struct user_regs_struct native = unpack(registers);
    native.rip = registers_frame(tid, registers).return_address;
    native.rsp += sizeof(uint64_t);
    return store(tid, native);
}

bool registers_run_resolver(pid_t tid, const struct registers *registers, uint64_t resolver)
{
    struct user_regs_struct native = unpack(registers);
    native.rip = resolver;
    return store(tid, native);
}

// A return is the only thing that reads the return address and lands there. Recursion then costs nothing, and
// a jump out is caught when the word is next overwritten.
enum frame_state registers_frame_state(pid_t tid, const struct registers *registers,
                                       const struct frame *frame)
{
    if (registers->pc == frame->return_address && registers->sp == frame->sp + sizeof(uint64_t))
        return FRAME_RETURNED;
    const bool is_intact = (uint64_t)ptrace(PTRACE_PEEKDATA, tid, frame->sp, NULL) == frame->return_address;
    if (!is_intact || registers->sp > frame->sp)
        return FRAME_ABANDONED;
    // At the entry with the same stack pointer, a new call has written the word. Anywhere else it was only
    // read, as for a backtrace.
    const bool is_new_call = registers->sp == frame->sp && registers->pc == frame->entry;
    return is_new_call ? FRAME_ABANDONED : FRAME_ACTIVE;
}

bool registers_repeat_stop(pid_t tid, const struct registers *registers)
{
    const uint64_t resume_flag = 0x10000;
    struct user_regs_struct native = unpack(registers);
    native.eflags &= ~resume_flag;
    return store(tid, native);
}

bool registers_is_stepping(pid_t tid)
{
    (void)tid;
    return false;
}

bool registers_read_call(pid_t tid, struct system_call *call)
{
    struct registers registers;
    if (!load(tid, &registers))
        return false;
    const struct user_regs_struct native = unpack(&registers);
    *call = (struct system_call){
        .number = (long)native.orig_rax,
        .result = (long)native.rax,
        .arguments = {native.rdi, native.rsi, native.rdx, native.r10, native.r8, native.r9},
        .pc = native.rip,
        .sp = native.rsp,
    };
    return call->number >= 0;
}

bool registers_set_call_result(pid_t tid, long result)
{
    return ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax), result) == 0;
}

bool registers_end_call(pid_t tid, const struct system_call *call)
{
    struct registers registers;
    if (!load(tid, &registers))
        return false;
    struct user_regs_struct native = unpack(&registers);
    native.orig_rax = (uint64_t)call->number;
    native.rax = (uint64_t)call->result;
    native.rip = call->pc;
    native.rdi = call->arguments[0];
    native.rsi = call->arguments[1];
    native.rdx = call->arguments[2];
    native.r10 = call->arguments[3];
    native.r8 = call->arguments[4];
    native.r9 = call->arguments[5];
    return store(tid, native);
}

// As the kernel restarts a call: back over the instruction, with the number where the result was.
bool registers_begin_call(pid_t tid, const struct system_call *call)
{
    enum { SYSCALL_BYTES = 2 };
    struct system_call before = *call;
    before.pc -= SYSCALL_BYTES;
    before.result = call->number;
    before.number = -1;
    return registers_end_call(tid, &before);
}

bool registers_replace_call(pid_t tid, const struct registers *registers, const struct system_call *call)
{
    struct user_regs_struct native = unpack(registers);
    native.orig_rax = (uint64_t)call->number;
    native.rdi = call->arguments[0];
    native.rsi = call->arguments[1];
    native.rdx = call->arguments[2];
    return store(tid, native);
}

#elif defined(__aarch64__)

enum { LINK_REGISTER = 30 };

const bool registers_return_reads_stack = false;

bool registers_read(pid_t tid, struct registers *registers)
{
    if (!load(tid, registers))
        return false;
    const struct user_regs_struct native = unpack(registers);
    registers->pc = native.pc;
    registers->sp = native.sp;
    registers->result = native.regs[0];
    return true;
}

struct frame registers_frame(pid_t tid, const struct registers *registers)
{
    const uint64_t without_authentication_code = (UINT64_C(1) << 48) - 1;
    (void)tid;
    return (struct frame){registers->pc, registers->sp,
                          unpack(registers).regs[LINK_REGISTER] & without_authentication_code};
}

bool registers_return(pid_t tid, const struct registers *registers)
{
    struct user_regs_struct native = unpack(registers);
    native.pc = native.regs[LINK_REGISTER];
    return store(tid, native);
}

bool registers_run_resolver(pid_t tid, const struct registers *registers, uint64_t resolver)
{
    struct user_regs_struct native = unpack(registers);
    native.pc = resolver;
    native.regs[0] = getauxval(AT_HWCAP);
    return store(tid, native);
}

enum frame_state registers_frame_state(pid_t tid, const struct registers *registers,
                                       const struct frame *frame)
{
    if (registers->sp < frame->sp)
        return FRAME_ACTIVE;
    if (registers_frame(tid, registers).return_address != frame->return_address)
        return FRAME_ABANDONED;
    if (registers->pc == frame->return_address)
        return FRAME_RETURNED;
    // One entry may jump to another.
    return registers->sp == frame->sp && registers->pc != frame->entry ? FRAME_ACTIVE : FRAME_ABANDONED;
}

// The breakpoint is off until the thread has made a step, so it cannot be what stops it.
bool registers_repeat_stop(pid_t tid, const struct registers *registers)
{
    (void)registers;
    return ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0;
}

bool registers_is_stepping(pid_t tid)
{
    const uint64_t software_step = UINT64_C(1) << 21;
    struct registers registers;
    return load(tid, &registers) && unpack(&registers).pstate & software_step;
}

bool registers_read_call(pid_t tid, struct system_call *call)
{
    (void)tid, (void)call;
    return false;
}

bool registers_set_call_result(pid_t tid, long result)
{
    (void)tid, (void)result;
    return false;
}

bool registers_begin_call(pid_t tid, const struct system_call *call)
{
    (void)tid, (void)call;
    return false;
}

bool registers_end_call(pid_t tid, const struct system_call *call)
{
    (void)tid, (void)call;
    return false;
}

bool registers_replace_call(pid_t tid, const struct registers *registers, const struct system_call *call)
{
    struct user_regs_struct native = unpack(registers);
    memcpy(native.regs, call->arguments, 3 * sizeof *native.regs);
    int number = (int)call->number;
    if (!store(tid, native))
        return false;
    return ptrace(PTRACE_SETREGSET, tid, (long)NT_ARM_SYSTEM_CALL, &(struct iovec){&number, sizeof number}) ==
           0;
}

#else

// The tracer refuses to start, so it calls none of these.
const bool registers_supported = false, registers_return_reads_stack = false;

#pragma GCC diagnostic ignored "-Wunused-parameter"
// clang-format off
bool registers_read(pid_t tid, struct registers *registers) { abort(); }
struct frame registers_frame(pid_t tid, const struct registers *registers) { abort(); }
bool registers_return(pid_t tid, const struct registers *registers) { abort(); }
bool registers_run_resolver(pid_t tid, const struct registers *registers, uint64_t resolver) { abort(); }
bool registers_is_stepping(pid_t tid) { abort(); }
bool registers_read_call(pid_t tid, struct system_call *call) { abort(); }
bool registers_set_call_result(pid_t tid, long result) { abort(); }
bool registers_begin_call(pid_t tid, const struct system_call *call) { abort(); }
bool registers_end_call(pid_t tid, const struct system_call *call) { abort(); }
bool registers_replace_call(pid_t tid, const struct registers *now, const struct system_call *call) { abort(); }
enum frame_state registers_frame_state(pid_t tid, const struct registers *now, const struct frame *frame) { abort(); }
bool registers_repeat_stop(pid_t tid, const struct registers *registers) { abort(); }
// clang-format on

#endif
