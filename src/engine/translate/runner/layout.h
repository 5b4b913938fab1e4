// Where everything lies. The runner places all of the program's memory itself, so addresses are the same in
// every run, also where address randomisation cannot be turned off, as in a container. From the bottom:
//
//   the runner, with its two tables of landings; low, so that translated code can name them in 32 bits
//   a program that is not position-independent, and its heap
//   the program's mappings, downwards from MAPS_END
//   the cache of translated code, within 2 GiB of the first libraries and of the program
//   a position-independent program, and its heap
//   the vDSO and the stack
//   the runner's data and threads
//
// The high part is inside what the sanitizers accept as a program's memory, and below what the kernel usually
// chooses.
#pragma once

#include "engine/translate/runner/system.h"

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)
#define HUGE_PAGE (2 * MIB)

// Not reserved, since sanitizers fence it off. Only a process with over 7,000 threads and a profile gets
// here.
#define FAR_THREADS_AT UINT64_C(0x6e0000000000)

#define MAPS_START UINT64_C(0x700000000000)
#define MAPS_END UINT64_C(0x7ec000000000)

#define CACHE_AT MAPS_END
#define STUBS_AT (CACHE_AT + 256 * MIB)
#define POOL_AT (CACHE_AT + 384 * MIB)
#define CACHE_END (CACHE_AT + 512 * MIB)

#define PROGRAM_AT CACHE_END
#define STACK_AT UINT64_C(0x7ee000000000) // the first stack pointer; the arguments lie above it
#define STACK_ROOM (16 * GIB)
#define VDSO_AT (STACK_AT + GIB)

#define DATA_AT UINT64_C(0x7ee100000000)
#define DATA_END UINT64_C(0x7f0000000000)

// Each has a GiB, from DATA_AT on; the threads have the rest.
enum data_place {
    DATA_ORDERS,
    DATA_LEDGER,
    DATA_DECODER,
    DATA_REGIONS,
    DATA_BINDINGS,
    DATA_SITES,
    DATA_WATCHES,
    DATA_PAGES,
    DATA_MEMBERS,
    DATA_PLACES,
    DATA_LINKS,
    DATA_BLOCKS,
    DATA_MARKS,
    DATA_THREADS,
};

#define DATA(place) (DATA_AT + (place)*GIB)

#define RUNNER_AT UINT64_C(0x80000)   // as the Makefile links it
#define RUNNER_END UINT64_C(0x200000) // where the lowest of the usual linkers starts a program

// Whether any of the range is kept for the runner.
static inline bool layout_is_reserved(uint64_t start, uint64_t end)
{
    return (start < RUNNER_END && end > RUNNER_AT) || (start < CACHE_END && end > CACHE_AT) ||
           (start < DATA_END && end > DATA_AT);
}
