// What the written cases share. They run without libc, and nothing that they execute depends on an address or
// on the CPU, so their counts can be compared exactly. There are no relocations: a copy of the image runs
// too.
//
// A case is a function of one argument, `armed`. It is called any number of times unarmed, to make its code
// hot, and then once armed, when it may print, fault or rewrite itself. Every unarmed call but the first must
// run the same number of instructions. After a case in assembly, all registers and flags are printed.
//
// The signal handler prints what it is given. It then adds 1 to rax, flips the carry flag and resumes at r15;
// if r15 is 0, it makes FORBIDDEN_PAGE writable instead and lets the instruction try again.
#pragma once

#include <sys/syscall.h>

#define PAGE 4096
#define WRITABLE_PAGE 0x200000000000
#define FORBIDDEN_PAGE (WRITABLE_PAGE + 0x1000)
#define DATA_PAGE (WRITABLE_PAGE + 0x2000)
#define READ_ONLY_PAGE (WRITABLE_PAGE + 0x3000)
#define TRUNCATED_PAGE (WRITABLE_PAGE + 0x4000) // lies past the end of its file
#define UNMAPPED_PAGE (WRITABLE_PAGE + 0x5000)
#define NAME_BYTES 56

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

// A row of the section `cases`.
struct written_case {
    int32_t function; // relative to this row
    int32_t is_assembly;
    char name[NAME_BYTES];
};

#define CASE(function, name)                                                                                 \
    __asm__(".pushsection cases, \"a\"; .balign 64; .long " #function " - ., 0; .asciz \"" name              \
            "\"; .balign 64; .popsection");                                                                  \
    __attribute__((used)) static void function(bool armed)

static inline void *pointer(long address)
{
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

long system_call(long number, long a, long b, long c, long d, long e, long f);

// Calls `code`, and returns its result, or -1 if it faulted.
long try_call(const void *code);

void show(const char *name, long value);
unsigned char *map_at(long address, long bytes, long protection, long flags, long fd);
long memory_file(long bytes);

#pragma GCC visibility pop
#endif
