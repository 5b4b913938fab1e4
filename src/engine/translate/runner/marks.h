// Marks lead back from translated code to the program, for signals. A mark stands at each instruction in the
// cache that can fault, and says which of the program's instructions it serves and what must be undone to get
// the state before that. A signal that is no fault waits until the thread is at a clean mark, where nothing
// must be.
#pragma once

#include "engine/translate/runner/cache.h"

enum mark_state {
    MARK_CLEAN = 1 << 0,
    MARK_COUNTED = 1 << 1, // the whole block has been counted already
    MARK_PUSHED = 1 << 2,  // a return address is on the stack
    MARK_SAVED_RCX = 1 << 3,
    MARK_SAVED_R11 = 1 << 4,
};

struct mark {
    unsigned code : 16;    // offsets from the block's start in the cache,
    unsigned program : 6;  // and in the program
    unsigned state : 6;    // enum mark_state
    unsigned borrowed : 4; // the register that is in saved_scratch; RAX for none
};

// Both speak of the end of the cache's code, and need the lock.
void marks_begin_block(const struct span *span);
void marks_add(uint64_t pc, unsigned state, enum reg borrowed);

// For a signal's handler, which takes no lock. False if there is no mark exactly there.
bool marks_find(uint64_t address, struct mark *mark, struct span *span);

size_t marks_block_count(void);
void marks_reset(void);
