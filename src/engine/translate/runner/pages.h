// Keeps translations true to the code that they were made from. A page that cannot be written is trusted
// until the program maps or protects it anew. On any other, each block first compares its code with what it
// was. If such a page is private and runs often, it is guarded: made read-only behind the program's back, and
// trusted until a write to it faults. Each such fault makes it wait longer before it is guarded again.
#pragma once

#include "engine/translate/runner/cache.h"

struct page {
    uint64_t address;
    struct page *next;      // in its bucket
    uint32_t last_member;   // of the places whose translations were made from it
    int32_t checks_to_wait; // translated code counts this down, and leaves the cache below 0
    uint8_t strikes;
    bool is_known, is_trusted, can_be_guarded, is_guarded;
};

// These need the lock. pages_find gives NULL if the address is not executable.
struct page *pages_find(uint64_t address);
void pages_add_member(struct page *page, struct place *place);

// A block at the pc found its code changed, or its page's wait over.
void pages_recheck(uint64_t pc);

// Drops all translations made from the range, and lifts its guards.
void pages_forget(uint64_t start, uint64_t end);

// For when the cache is emptied.
void pages_reset(void);

// These take the lock. The first lifts the guards from a range, and says whether there were any. The second
// says whether a write that faulted would have succeeded but for a guard.
bool pages_allow_writing(uint64_t start, uint64_t size);
bool pages_explain_fault(uint64_t address);

bool pages_any_guarded(void);
