// The ledger is the memory that xstat shares with every process of one run. The runners (see runner/) count
// straight into it, and xstat reads it when the command has ended. Any process may be killed at any
// instruction, so nothing in it is locked, and each change is committed by one store. Any process could also
// overwrite it, so every reader checks each index. It is an anonymous file:
//
//   0                 struct ledger
//   LEDGER_SPANS_AT   struct ledger_spans, only for a profile
//   records_at        the records; see struct ledger_layout
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "engine/translate/image.h"

enum {
    LEDGER_PAGE = 4096,
    LEDGER_SPANS_AT = 20 << 20,

    LEDGER_FILES = 1 << 14,
    LEDGER_RECORDS = 1 << 18,
    LEDGER_SPANS = 1 << 21,
    LEDGER_SPAN_BUCKETS = 1 << 19,
    LEDGER_LANES = 8,
    LEDGER_TEXT = 992,
};

// The places of a record's totals. One for each counted function follows.
enum {
    TOTAL_INSTRUCTIONS,
    TOTAL_BRANCHES,
    TOTAL_SYSCALLS,
    TOTAL_READ_BYTES,
    TOTAL_WRITTEN_BYTES,
    TOTAL_ALLOCATIONS,
    TOTAL_ALLOCATED_BYTES,
    TOTAL_FIRST_CALLS,
};

enum ledger_file_state { FILE_FREE, FILE_CLAIMED, FILE_READY };

// A file that code was mapped from. Number 0 stands for none.
struct ledger_file {
    uint32_t state;
    uint64_t device, inode, changed_ns;
    char path[LEDGER_TEXT]; // empty if unknown
};

enum ledger_fault {
    FAULT_NONE,
    FAULT_NO_EXECUTABLE_MEMORY, // the system forbids it
    FAULT_NO_ADDRESS_SPACE,     // as under ulimit -v
    FAULT_UNSUPPORTED,          // the command did what the engine is known not to handle
    FAULT_STRAYED,              // a side of a suite used the user's file in place of its copy
    FAULT_LOST_PROGRAM,         // it looked in PATH for a program that only the user's tree has
    FAULT_INTERNAL,             // a defect of the engine, or it ran out of something
};

// Why a program's allocations cannot be seen.
enum hidden_allocator { HIDDEN_NONE, HIDDEN_NAMELESS, HIDDEN_GO, HIDDEN_RUST, HIDDEN_UNREAD };

// Why some code was counted in the totals, and not by spans.
enum profile_gap { GAP_NONE, GAP_FILE_SIZE, GAP_ADDRESS_SPACE, GAP_SPANS };

struct ledger {
    int32_t start_error;   // the errno with which the command itself could not be executed
    uint32_t fault;        // the first enum ledger_fault; the process that met it has killed itself
    uint32_t untranslated; // how many programs were executed natively
    uint32_t filtered;     // how many processes under a seccomp filter of their own have not exited
    uint32_t records_used; // one more than the highest record ever owned
    uint32_t profile_gap;  // an enum profile_gap
    bool switched_stacks;  // a call of the window's function was left and resumed, so no figure is right
    bool read_clock;       // some process asked for the time, or for the vDSO's data
    int64_t clock_shift_ns;
    char fault_text[LEDGER_TEXT];        // a clause, such as "python3 used the GS segment at 0x401000"
    char nameless_program[LEDGER_TEXT];  // a static one that has no symbols; or empty
    char untranslated_text[LEDGER_TEXT]; // likewise: "/usr/bin/sudo gains privilege"

    uint32_t hidden_allocator;        // the first enum hidden_allocator
    char hidden_program[LEDGER_TEXT]; // the program that it is about

    bool was_loaded[MOST_FUNCTIONS];  // by function: some process mapped it
    uint8_t is_owned[LEDGER_RECORDS]; // by a thread. A record is never cleared: its next owner adds to it
    struct ledger_file files[LEDGER_FILES];
};

_Static_assert(sizeof(struct ledger) <= LEDGER_SPANS_AT, "the ledger fits its place");

// Instructions that run one after another. Each record counts how often they did, modulo 2^64: where a signal
// cut a run short, a span of the instructions that were left is counted down.
struct ledger_span {
    uint64_t offset;     // of the first instruction in its file; 0 without a file
    uint64_t starts;     // bit n is set if an instruction starts n bytes after that
    uint32_t next;       // in its bucket
    uint16_t file;       // or 0, for code that was generated or lies in the vDSO
    bool ends_in_branch; // its last instruction is one
    bool ends_in_syscall;
};

struct ledger_spans {
    uint32_t count; // span 0 is not used
    uint32_t buckets[LEDGER_SPAN_BUCKETS];
    struct ledger_span items[LEDGER_SPANS];
};

struct ledger_total {
    uint64_t lanes[LEDGER_LANES]; // summed; with several, one addition need not wait for the last
    uint64_t window[2];           // see ledger_within
};

enum { LEDGER_NAME = 16 };

// Whose a record is, where counts are divided among tasks. Such a record has one owner only.
struct ledger_task {
    int32_t id;       // 0 until it runs
    uint32_t process; // the record of its process's first thread
    uint32_t execs;   // that led to its program
    char name[LEDGER_NAME], program[LEDGER_NAME];
};

// One thread's counts. For a profile, LEDGER_SPANS counters follow the totals. With a window they count only
// while it is open. Without one, the totals leave out the instructions and branches that a span has counted,
// so that a block still makes one addition.
struct ledger_record {
    uint64_t is_within;  // 1 while the window is open, else 0
    uint64_t elsewhere;  // instructions that the process's other threads were seen to run while it was open
    uint64_t left_early; // calls of the window's function that never returned; one more if it is still open
    struct ledger_task task;
    struct ledger_total totals[];
};

static inline size_t ledger_span_counters_at(uint32_t total_count)
{
    return sizeof(struct ledger_record) + total_count * sizeof(struct ledger_total);
}

static inline uint64_t ledger_sum(const struct ledger_total *total)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < LEDGER_LANES; i++)
        sum += total->lanes[i];
    return sum;
}

// The part of a total that fell inside the window. `window[0]` is that while the window is closed, and
// `window[1]` is that less the whole sum while it is open. The window's own function counts inside it.
static inline uint64_t ledger_within(const struct ledger_record *record, const struct ledger_total *total)
{
    return record->is_within ? total->window[1] + ledger_sum(total) : total->window[0];
}
