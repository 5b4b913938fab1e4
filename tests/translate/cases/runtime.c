// Usage: cases [NAME|NUMBER TURNS [far]]
// Runs one written case (see cases.h) after TURNS unarmed calls, or lists the cases. With `far`, it runs in
// an anonymous copy of the image, terabytes away. Addresses in the image are printed as `@OFFSET`. A case
// that is chosen by its number, from 0, prints nothing, which leaves few instructions to step through.
#include <asm/prctl.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "cases.h"

#define FAR_AWAY 0x123400000000

enum { CARRY_FLAG = 1, STATUS_AND_DIRECTION_FLAGS = 0xcd5, HAS_RESTORER = 0x04000000, FAILED = 99 };

#pragma GCC visibility push(hidden)
extern const char image[] __asm__("__ehdr_start"), data_end[] __asm__("_edata"), image_end[] __asm__("_end");
extern const char cases[] __asm__("__start_cases"), cases_end[] __asm__("__stop_cases");
extern const char text_end[] __asm__("etext");
extern greg_t final_registers[];
void return_from_signal(void);
void run_assembly_case(const void *function, long turns);
void start(long argc, char **argv);
#pragma GCC visibility pop

static bool is_quiet, shows_registers;

static void leave(long status)
{
    system_call(SYS_exit_group, status, 0, 0, 0, 0, 0);
    __builtin_unreachable();
}

static void print(const char *text, long length)
{
    system_call(SYS_write, 1, (long)text, length, 0, 0, 0);
}

// Without a loop or a branch: that is quick to step through, and takes as long for every value.
static uint64_t hexadecimal(uint32_t value)
{
    uint64_t digits = (value | (uint64_t)value << 16) & 0x0000ffff0000ffff;
    digits = (digits | digits << 8) & 0x00ff00ff00ff00ff;
    digits = (digits | digits << 4) & 0x0f0f0f0f0f0f0f0f;
    const uint64_t letters = (digits + 0x0606060606060606) >> 4 & 0x0101010101010101;
    return __builtin_bswap64(digits + 0x3030303030303030 + letters * ('a' - '9' - 1));
}

static long length_of(const char *text)
{
    long length = 0;
    while (text[length])
        length++;
    return length;
}

void show(const char *name, long value)
{
    if (is_quiet)
        return;
    const uint64_t offset = (uint64_t)value - (uint64_t)image;
    const uint64_t is_inside = offset < (uint64_t)image_end - (uint64_t)image;
    const uint64_t shown = (uint64_t)value - is_inside * (uint64_t)image;
    const struct __attribute__((packed)) {
        char mark[2];
        uint64_t high, low;
        char end;
    } line = {{' ', (char)(' ' + is_inside * ('@' - ' '))},
              hexadecimal((uint32_t)(shown >> 32)),
              hexadecimal((uint32_t)shown),
              '\n'};
    print(name, length_of(name));
    print((const char *)&line, sizeof line);
}

static void show_registers(const greg_t *registers)
{
    static const char names[][4] = {"r8 ", "r9 ", "r10", "r11", "r12", "r13", "r14", "r15",
                                    "rdi", "rsi", "rbp", "rbx", "rdx", "rax", "rcx", "rsp"};
    if (!shows_registers)
        return;
    for (int i = REG_R8; i <= REG_RSP; i++)
        show(names[i], registers[i]);
    show("flags", registers[REG_EFL] & STATUS_AND_DIRECTION_FLAGS);
}

static void on_signal(int number, siginfo_t *info, ucontext_t *context)
{
    greg_t *registers = context->uc_mcontext.gregs;
    show("signal", number);
    show("code", info->si_code);
    if (info->si_code > 0) {
        show("address", (long)info->si_addr);
        show("trap", registers[REG_TRAPNO]);
        show("error", registers[REG_ERR] & ~1); // the lowest bit tells whether the page was present
    }
    show("rip", registers[REG_RIP]);
    show_registers(registers);
    if (!registers[REG_R15]) {
        system_call(SYS_mprotect, FORBIDDEN_PAGE, PAGE, PROT_READ | PROT_WRITE, 0, 0, 0);
        return;
    }
    registers[REG_RAX]++;
    registers[REG_EFL] ^= CARRY_FLAG;
    registers[REG_RIP] = registers[REG_R15];
}

static void handle(long number, long flags)
{
    const long action[] = {(long)on_signal, SA_SIGINFO | SA_NODEFER | HAS_RESTORER | flags,
                           (long)return_from_signal, 0};
    system_call(SYS_rt_sigaction, number, (long)action, 0, 8, 0, 0);
}

unsigned char *map_at(long address, long bytes, long protection, long flags, long fd)
{
    if (system_call(SYS_mmap, address, bytes, protection, flags | MAP_FIXED, fd, 0) != address)
        leave(FAILED);
    return pointer(address);
}

long memory_file(long bytes)
{
    const long fd = system_call(SYS_memfd_create, (long)"case", 0, 0, 0, 0, 0);
    system_call(SYS_ftruncate, fd, bytes, 0, 0, 0, 0);
    return fd;
}

static void prepare(void)
{
    static char signal_stack[1 << 16];
    static long thread_block[32];
    const long anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
    map_at(WRITABLE_PAGE, PAGE, PROT_READ | PROT_WRITE, anonymous, -1);
    map_at(FORBIDDEN_PAGE, PAGE, PROT_NONE, anonymous, -1);
    map_at(DATA_PAGE, PAGE, PROT_READ | PROT_WRITE, anonymous, -1)[0] = 0xc3; // ret
    map_at(READ_ONLY_PAGE, PAGE, PROT_READ, anonymous, -1);
    map_at(TRUNCATED_PAGE, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, memory_file(0));

    thread_block[16] = (long)&thread_block[16];
    system_call(SYS_arch_prctl, ARCH_SET_FS, thread_block[16], 0, 0, 0, 0);
    const stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
    system_call(SYS_sigaltstack, (long)&stack, 0, 0, 0, 0, 0);
    handle(SIGSEGV, SA_ONSTACK);
    handle(SIGBUS, SA_ONSTACK);
    handle(SIGFPE, 0);
    handle(SIGILL, 0);
    handle(SIGTRAP, 0);
    handle(SIGUSR1, 0);
}

static void run(long row_offset, long turns)
{
    const struct written_case *row = pointer((long)cases + row_offset);
    void (*function)(bool) = pointer((long)row + row->function);
    prepare();
    shows_registers = row->is_assembly && !is_quiet;
    if (row->is_assembly) {
        run_assembly_case(function, turns);
        show_registers(final_registers);
        leave(0);
    }
    for (; turns >= 0; turns--)
        function(turns == 0);
    leave(0);
}

// The kernel does the copying, because each turn of a loop here would be a step.
static void run_far_away(long row_offset, long turns)
{
    const long fd = memory_file(0), base = (long)image;
    map_at(FAR_AWAY, (long)image_end - base, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    system_call(SYS_write, fd, base, (long)data_end - base, 0, 0, 0);
    system_call(SYS_pread64, fd, FAR_AWAY, (long)data_end - base, 0, 0, 0);
    system_call(SYS_mprotect, FAR_AWAY, (long)text_end - base, PROT_READ | PROT_EXEC, 0, 0, 0);
    void (*volatile copy)(long, long) = pointer((long)run - base + FAR_AWAY);
    copy(row_offset, turns);
}

static bool is_same(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return *a == *b;
}

static long number_in(const char *text)
{
    long number = 0;
    for (; *text; text++)
        number = number * 10 + (*text - '0');
    return number;
}

void start(long argc, char **argv)
{
    void (*runner)(long, long) = argc > 3 ? run_far_away : run;
    is_quiet = argc >= 3 && argv[1][0] <= '9';
    if (is_quiet)
        runner(number_in(argv[1]) * (long)sizeof(struct written_case), number_in(argv[2]));
    for (long offset = 0; offset < (long)cases_end - (long)cases; offset += sizeof(struct written_case)) {
        const struct written_case *row = pointer((long)cases + offset);
        if (argc < 3) {
            print(row->name, length_of(row->name));
            print("\n", 1);
        } else if (is_same(row->name, argv[1])) {
            runner(offset, number_in(argv[2]));
        }
    }
    leave(argc < 3 ? 0 : FAILED);
}
