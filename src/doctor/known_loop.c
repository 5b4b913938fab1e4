#include "doctor/known_loop.h"

// Additions fill the turn, because some cores drop a no-op before they count it.
#if defined(__x86_64__)
#define TURN "add %0, %1; add %0, %1; dec %0; jnz 1b"
#elif defined(__aarch64__)
#define TURN "add %1, %1, %0; add %1, %1, %0; subs %0, %0, #1; b.ne 1b"
#elif defined(__powerpc64__)
#define TURN "add %1, %1, %0; add %1, %1, %0; addic. %0, %0, -1; bne 1b"
#define CLOBBERED "cr0", "xer"
#elif defined(__riscv) && __riscv_xlen == 64
#define TURN "add %1, %1, %0; add %1, %1, %0; addi %0, %0, -1; bnez %0, 1b"
#elif defined(__s390x__)
#define TURN "agr %1, %0; agr %1, %0; aghi %0, -1; jne 1b"
#endif

#ifndef CLOBBERED
#define CLOBBERED "cc"
#endif

bool known_loop_run(uint64_t turns)
{
#ifdef TURN
    uint64_t sum = 0;
    __asm__ volatile("1: " TURN : "+r"(turns), "+r"(sum) : : CLOBBERED);
    return true;
#else
    (void)turns;
    return false;
#endif
}
