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

const bool registers_need_step = false;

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

bool registers_call_resolver(pid_t tid, const struct registers *registers, uint64_t resolver,
                             uint64_t return_address)
{
    enum { CLEAR_OF_RED_ZONE = 256 };
    struct user_regs_struct native = unpack(registers);
    native.rip = resolver;
    native.rsp -= CLEAR_OF_RED_ZONE;
    if (ptrace(PTRACE_POKEDATA, tid, native.rsp, return_address) != 0)
        return false;
    return store(tid, native);
}

uint64_t registers_with_trap(uint64_t code)
{
    enum { INT3 = 0xcc };
    return (code & ~UINT64_C(0xff)) | INT3;
}

uint64_t registers_trap_address(const struct registers *registers)
{
    return registers->pc - 1;
}

static bool set_debug_register(pid_t tid, size_t number, uint64_t value)
{
    return ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, u_debugreg) + number * sizeof value, value) ==
           0;
}

enum { DEBUG_CONTROL = 7 }; // DR7

static bool set_breakpoint(pid_t tid, size_t number, uint64_t address, uint64_t control)
{
    if (!set_debug_register(tid, number, address))
        return false;
    return set_debug_register(tid, DEBUG_CONTROL, control);
}

// A return is the only thing that reads the return address and lands there, so that word is watched.
// Recursion then costs nothing, and a jump out is caught when the word is next overwritten.
bool registers_watch(pid_t tid, uint64_t entry, const struct frame *frame)
{
    enum { EXECUTE_DR0 = 0x1, ACCESS_8_BYTES_DR1 = 0xb00004 };
    if (frame)
        return set_breakpoint(tid, 1, frame->sp, ACCESS_8_BYTES_DR1);
    if (entry)
        return set_breakpoint(tid, 0, entry, EXECUTE_DR0);
    return set_debug_register(tid, DEBUG_CONTROL, 0);
}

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

#elif defined(__aarch64__)

enum { LINK_REGISTER = 30 };

const bool registers_need_step = true;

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

bool registers_call_resolver(pid_t tid, const struct registers *registers, uint64_t resolver,
                             uint64_t return_address)
{
    struct user_regs_struct native = unpack(registers);
    native.pc = resolver;
    native.regs[0] = getauxval(AT_HWCAP);
    native.regs[LINK_REGISTER] = return_address;
    return store(tid, native);
}

uint64_t registers_with_trap(uint64_t code)
{
    const uint64_t brk = 0xd4200000;
    return (code & ~(uint64_t)UINT32_MAX) | brk;
}

uint64_t registers_trap_address(const struct registers *registers)
{
    return registers->pc;
}

// The entry stays watched during a call: a second entry with no deeper stack shows that the first was left.
bool registers_watch(pid_t tid, uint64_t entry, const struct frame *frame)
{
    enum { USER_INSTRUCTION = 0x1e4, ENABLED = 1 };
    struct {
        uint32_t info, padding;
        struct {
            uint64_t address;
            uint32_t control, padding;
        } slots[2];
    } state = {.slots = {{entry, USER_INSTRUCTION | (entry ? ENABLED : 0), 0},
                         {frame ? frame->return_address : 0, USER_INSTRUCTION | (frame ? ENABLED : 0), 0}}};
    return ptrace(PTRACE_SETREGSET, tid, (long)NT_ARM_HW_BREAK, &(struct iovec){&state, sizeof state}) == 0;
}

enum frame_state registers_frame_state(pid_t tid, const struct registers *registers,
                                       const struct frame *frame)
{
    if (registers->sp < frame->sp)
        return FRAME_ACTIVE;
    if (registers->pc != frame->return_address)
        return FRAME_ABANDONED;
    return registers_frame(tid, registers).return_address == registers->pc ? FRAME_RETURNED : FRAME_ABANDONED;
}

bool registers_repeat_stop(pid_t tid, const struct registers *registers)
{
    (void)tid;
    (void)registers;
    return true;
}

#else

// The tracer refuses to start, so it calls none of these.
const bool registers_supported = false, registers_need_step = false;

#pragma GCC diagnostic ignored "-Wunused-parameter"
// clang-format off
bool registers_read(pid_t tid, struct registers *registers) { abort(); }
struct frame registers_frame(pid_t tid, const struct registers *registers) { abort(); }
bool registers_return(pid_t tid, const struct registers *registers) { abort(); }
bool registers_call_resolver(pid_t tid, const struct registers *registers, uint64_t resolver, uint64_t to) { abort(); }
uint64_t registers_with_trap(uint64_t code) { abort(); }
uint64_t registers_trap_address(const struct registers *registers) { abort(); }
bool registers_watch(pid_t tid, uint64_t entry, const struct frame *frame) { abort(); }
enum frame_state registers_frame_state(pid_t tid, const struct registers *now, const struct frame *frame) { abort(); }
bool registers_repeat_stop(pid_t tid, const struct registers *registers) { abort(); }
// clang-format on

#endif
