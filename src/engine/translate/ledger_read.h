// Reads what a run left in its ledger. The command could have written anything there, so every index is
// checked and every text is bounded. The file is read and not mapped, which leaves its holes unfilled.
// Each function is false if the ledger makes no sense.
#pragma once

#include "base/arena.h"
#include "engine/translate/ledger.h"

struct counted_span {
    uint64_t offset, starts; // as in struct ledger_span
    uint64_t runs;           // modulo 2^64, and not 0
    uint16_t file;           // below LEDGER_FILES
    bool ends_in_branch, ends_in_syscall;
};

typedef VEC(struct counted_span) counted_span_vec;

struct counted_task {
    int32_t id;
    uint32_t process, execs; // as in struct ledger_task; `process` is an index of these
    const char *name, *program;
    const uint64_t *whole, *within; // as in a summary
};

typedef VEC(struct counted_task) counted_task_vec;

// What the runners had to say, and the sums over all records.
struct ledger_summary {
    int start_error;
    enum ledger_fault fault;
    const char *fault_text, *untranslated_text, *nameless_program;
    enum hidden_allocator hidden_allocator;
    const char *hidden_program;
    uint32_t untranslated, filtered, records_used;
    bool switched_stacks, read_clock;
    uint64_t never_returned; // calls of the window's function
    uint64_t elsewhere;      // as in a record
    const bool *was_loaded;  // by function
    const uint64_t *whole;   // by total
    const uint64_t *within;  // by total: the part that fell inside the window
    enum profile_gap profile_gap;
    counted_span_vec spans; // of a profile
    counted_task_vec tasks; // by record, once ledger_read_tasks has read them
};

bool ledger_read_summary(struct arena *arena, const struct ledger_layout *layout, bool has_window,
                         struct ledger_summary *summary);

bool ledger_read_tasks(struct arena *arena, const struct ledger_layout *layout,
                       struct ledger_summary *summary);

// Its path ends with a NUL.
bool ledger_read_file(const struct ledger_layout *layout, uint16_t number, struct ledger_file *file);
