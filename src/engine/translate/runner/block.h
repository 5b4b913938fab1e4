// A block is a run of the program's instructions that is translated and counted as one. It ends at a branch,
// at anything that the runner must see, before a counted function, after 64 bytes, and at the end of a page;
// an instruction that lies across two pages is a block of its own.
#pragma once

#include "engine/translate/runner/decode.h"
#include "engine/translate/runner/pages.h"

enum { BLOCK_BYTES = 64 }; // within which its instructions start

struct block {
    struct span span;
    uint64_t end;
    struct page *page, *next_page; // the second is NULL unless the block reaches into it
    bool is_checked;               // see pages.h
    uint8_t refusal;               // with no instructions: the kind of the one that cannot be run
    size_t count;
    struct instruction instructions[BLOCK_BYTES];
    uint8_t bytes[BLOCK_BYTES + 2 * (LONGEST_INSTRUCTION + 1)];
};

// Needs the lock. If not even one instruction can be fetched, it gives false, and `end` is the first address
// that could not be.
bool block_read(uint64_t pc, struct block *block);

static inline const uint8_t *block_bytes_at(const struct block *block, uint64_t pc)
{
    return block->bytes + (pc - block->span.pc);
}

// Whether code at the address is dropped only with the block, so that one may run on into the other. That
// near the end of the page may reach into the next.
static inline bool block_lives_with(const struct block *block, uint64_t address)
{
    return !block->is_checked && !block->next_page &&
           address - block->page->address <= PAGE - LONGEST_INSTRUCTION;
}
