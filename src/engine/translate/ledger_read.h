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
};

bool ledger_read_summary(struct arena *arena, const struct ledger_layout *layout, bool has_window,
                         struct ledger_summary *summary);

// Its path ends with a NUL.
bool ledger_read_file(const struct ledger_layout *layout, uint16_t number, struct ledger_file *file);
