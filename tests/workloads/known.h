// Work whose true counts are known.
#pragma once

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __clang__
#define STAYS_A_FUNCTION __attribute__((noinline, used))
#else
#define STAYS_A_FUNCTION __attribute__((noipa))
#endif

static inline volatile char *map_pages(long pages)
{
    const size_t size = (size_t)(pages + 1) * (size_t)getpagesize();
    char *memory = (char *)mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        abort();
    madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

// One page fault in user space for each page.
static inline __attribute__((always_inline)) void touch_pages(volatile char *memory, long pages,
                                                              long page_size)
{
    for (long i = 0; i < pages; i++)
        memory[i * page_size] = 1;
}

// Two instructions a turn, one of them a branch.
static inline __attribute__((always_inline)) void run_instructions(long instructions)
{
    long turns = instructions / 2;
    if (turns <= 0)
        return;
#if defined(__x86_64__)
    __asm__ volatile(".p2align 4; 1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#elif defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#else
    __asm__ volatile("1: addic. %0, %0, -1; bne 1b" : "+r"(turns) : : "cr0", "xer");
#endif
}
