// Code that changes after it has run.
#include <sys/mman.h>

#include "cases.h"

#define CODE 0x300000000000
#define ELSEWHERE (CODE + 0x100000)

enum {
    RW = PROT_READ | PROT_WRITE,
    RX = PROT_READ | PROT_EXEC,
    RWX = RW | RX,
    ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS,
    FUNCTION_MOST = 16,
};

// A process runs only one case, so they can share these.
static unsigned char *code;
static long fd;

static void copy(volatile unsigned char *to, const char *from, long bytes)
{
    for (long i = 0; i < bytes; i++)
        to[i] = (unsigned char)from[i];
}

#define PUT(to, text) copy(to, text, sizeof(text) - 1)

// Writes a function that returns `version`, and has that many nops, so that stale code shows in the count.
static void put_function(volatile unsigned char *at, unsigned char version)
{
    for (int i = 0; i < version; i++)
        *at++ = 0x90;
    PUT(at, "\xb8\0\0\0\0\xc3"); // mov $0, %eax; ret
    at[1] = version;
}

static void protect(long address, long protection)
{
    system_call(SYS_mprotect, address, PAGE, protection, 0, 0, 0);
}

static unsigned char *new_function(long address, unsigned char version, long protection)
{
    put_function(map_at(address, PAGE, RW, ANONYMOUS, -1), version);
    protect(address, protection);
    return pointer(address);
}

// Runs the code; and if the case is armed, shows the result and returns true.
static bool call(bool armed)
{
    const long result = try_call(code);
    if (armed)
        show("result", result);
    return armed;
}

static void write_function_to_file(unsigned char version)
{
    unsigned char function[FUNCTION_MOST];
    put_function(function, version);
    system_call(SYS_pwrite64, fd, (long)function, version + 6, 0, 0, 0);
}

CASE(rwx, "rewrite-rwx")
{
    if (!code)
        code = new_function(CODE, 1, RWX);
    for (unsigned char version = 2; call(armed) && version < 9; version++)
        put_function(code, version);
}

CASE(next_instruction, "rewrite-next-instruction")
{
    if (!code) {
        code = map_at(CODE, PAGE, RWX, ANONYMOUS, -1);
        // mov DATA_PAGE+8, %rax; movb $0x90, (%rax); mov $0x90909090, %eax; ret
        PUT(code, "\x48\xa1\x08\x20\0\0\0\x20\0\0\xc6\x00\x90\xb8\x90\x90\x90\x90\xc3");
    }
    *(volatile long *)pointer(DATA_PAGE + 8) = armed ? CODE + 13 : WRITABLE_PAGE;
    call(armed);
}

CASE(own_loop, "rewrite-own-loop")
{
    if (!code) {
        code = map_at(CODE, PAGE, RWX, ANONYMOUS, -1);
        // xor %eax, %eax; mov $50, %ecx; 1: incb 2f+2(%rip); 2: add $0, %eax; loop 1b; ret
        PUT(code, "\x31\xc0\xb9\x32\0\0\0\xfe\x05\x02\0\0\0\x83\xc0\x00\xe2\xf5\xc3");
    }
    if (armed)
        call(armed);
}

CASE(data_beside_code, "rewrite-data-beside-code")
{
    if (!code) {
        code = map_at(CODE, PAGE, RWX, ANONYMOUS, -1);
        PUT(code, "\xff\x05\x7a\0\0\0\x8b\x05\x74\0\0\0\xc3"); // incl 128; mov 128, %eax; ret
    }
    call(armed);
}

CASE(chained, "rewrite-target-of-direct-branch")
{
    if (!code) {
        code = map_at(CODE, PAGE, RW, ANONYMOUS, -1);
        PUT(code, "\xe8\xfb\x0f\0\0\xe9\xf6\x0f\0\0"); // call, and then jump to, the next page
        protect(CODE, RX);
        new_function(CODE + PAGE, 1, RWX);
    }
    for (unsigned char version = 2; call(armed) && version < 4; version++)
        put_function(code + PAGE, version);
}

CASE(caller, "rewrite-code-after-call")
{
    if (!code) {
        code = map_at(CODE, PAGE, RWX, ANONYMOUS, -1);
        PUT(code, "\xe8\x06\0\0\0\xb8\x01\0\0\0\xc3"); // call 1f; mov $1, %eax; ret
        // 1: mov DATA_PAGE+8, %rax; incb (%rax); ret
        PUT(code + 11, "\x48\xa1\x08\x20\0\0\0\x20\0\0\xfe\x00\xc3");
    }
    *(volatile long *)pointer(DATA_PAGE + 8) = armed ? CODE + 6 : WRITABLE_PAGE;
    call(armed);
}

CASE(straddling, "rewrite-second-page-of-instruction")
{
    if (!code) {
        code = map_at(CODE, 2L * PAGE, RWX, ANONYMOUS, -1) + PAGE - 4;
        put_function(code, 2);
    }
    if (!call(armed))
        return;
    code[4] = 7;
    call(armed);
    protect(CODE + PAGE, RW); // the nops run, and the mov faults
    call(armed);
    system_call(SYS_munmap, CODE + PAGE, PAGE, 0, 0, 0, 0);
    call(armed);
}

CASE(toggled, "rewrite-mprotect")
{
    if (!code)
        code = new_function(CODE, 1, RX);
    for (unsigned char version = 2; call(armed) && version < 5; version++) {
        protect(CODE, RW);
        call(armed);
        put_function(code, version);
        protect(CODE, RX);
    }
}

CASE(execute_only, "rewrite-execute-only")
{
    if (!code)
        code = new_function(CODE, 1, PROT_EXEC);
    if (!call(armed))
        return;
    new_function(CODE, 2, PROT_EXEC);
    call(armed);
}

static void map_shared_function(void)
{
    fd = memory_file(PAGE);
    write_function_to_file(1);
    code = map_at(CODE, PAGE, RX, MAP_SHARED, fd);
}

CASE(dual, "rewrite-dual-mapping")
{
    if (!code) {
        map_shared_function();
        map_at(ELSEWHERE, PAGE, RW, MAP_SHARED, fd);
    }
    for (unsigned char version = 2; call(armed) && version < 5; version++)
        put_function(pointer(ELSEWHERE), version);
}

CASE(dual_later, "rewrite-dual-mapping-made-later")
{
    if (!code)
        map_shared_function();
    if (!call(armed))
        return;
    put_function(map_at(ELSEWHERE, PAGE, RW, MAP_SHARED, fd), 2);
    call(armed);
}

CASE(read_into, "rewrite-by-read")
{
    if (!code) {
        code = new_function(CODE, 1, RWX);
        fd = memory_file(0);
    }
    for (unsigned char version = 2; call(armed) && version < 4; version++) {
        write_function_to_file(version);
        system_call(SYS_lseek, fd, 0, 0, 0, 0, 0);
        const long vector[] = {CODE, FUNCTION_MOST};
        if (version == 2)
            show("read", system_call(SYS_read, fd, CODE, FUNCTION_MOST, 0, 0, 0));
        else
            show("readv", system_call(SYS_readv, fd, (long)vector, 1, 0, 0, 0));
    }
}

CASE(kernel_output, "rewrite-kernel-writes-beside-code")
{
    if (!code)
        code = new_function(CODE, 1, RWX);
    if (!call(armed))
        return;
    show("uname", system_call(SYS_uname, CODE + 1024, 0, 0, 0, 0, 0));
    call(armed);
    show("pipe", system_call(SYS_pipe, CODE + 1024, 0, 0, 0, 0, 0));
    call(armed);
    show("mask", system_call(SYS_rt_sigprocmask, 0, 0, CODE + 1024, 8, 0, 0));
}

CASE(remapped, "rewrite-munmap-and-mmap")
{
    if (!code)
        code = new_function(CODE, 1, RX);
    if (!call(armed))
        return;
    system_call(SYS_munmap, CODE, PAGE, 0, 0, 0, 0);
    call(armed);
    new_function(CODE, 2, RX);
    call(armed);
    fd = memory_file(0);
    write_function_to_file(3);
    map_at(CODE, PAGE, RX, MAP_PRIVATE, fd);
    call(armed);
}

CASE(moved, "rewrite-mremap")
{
    if (!code)
        code = new_function(CODE, 1, RWX);
    if (!call(armed))
        return;
    try_call(new_function(ELSEWHERE, 2, RWX));
    system_call(SYS_mremap, ELSEWHERE, PAGE, 2L * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, CODE, 0);
    call(armed);
    show("left behind", try_call(pointer(ELSEWHERE)));
    put_function(code, 3);
    put_function(code + PAGE, 4);
    call(armed);
    show("grown", try_call(code + PAGE));
}

CASE(discarded, "rewrite-madvise")
{
    if (!code) {
        fd = memory_file(0);
        write_function_to_file(1);
        code = map_at(CODE, PAGE, RWX, MAP_PRIVATE, fd);
        put_function(code, 2);
    }
    if (!call(armed))
        return;
    system_call(SYS_madvise, CODE, PAGE, MADV_DONTNEED, 0, 0, 0);
    call(armed);
}

// Only for the build whose stack is executable.
CASE(on_stack, "stack-executable")
{
    unsigned char function[FUNCTION_MOST];
    code = function;
    put_function(code, 1);
    for (unsigned char version = 2; call(armed) && version < 5; version++)
        put_function(code, version);
    code = 0;
}
