// Writes the translation of one block at the end of the cache's code. Instructions are copied as they are, so
// the program's registers stay in the CPU's. Only those that depend on their own address are rewritten.
#pragma once

#include "engine/translate/runner/block.h"

// What must be put after a block's code.
enum sequel {
    SEQUEL_NONE,
    SEQUEL_NEXT,    // the block that follows it in the program, or a link to that
    SEQUEL_LANDING, // the landing for the return from its call, and then the same
};

enum sequel rewrite_block(const struct block *block);
