#include "engine/translate/runner/marks.h"
#include "base/search.h"

struct block {
    uint64_t pc, starts;
    uint32_t code;
    unsigned first_mark : 30, ends_in_branch : 1, ends_in_syscall : 1;
};

// Both are in the order of the code. A count is raised only when the item is whole.
static struct area blocks = DATA_AREA(DATA_BLOCKS), marks = DATA_AREA(DATA_MARKS);
static uint32_t block_count, mark_count;

static const struct block *block_numbered(size_t number)
{
    return (const struct block *)blocks.start + number;
}

void marks_begin_block(const struct span *span)
{
    struct block *block = area_take(&blocks, sizeof *block);
    *block = (struct block){span->pc,
                            span->starts,
                            cache_offset(cache_code.next),
                            mark_count & 0x3fffffff,
                            span->ends_in_branch,
                            span->ends_in_syscall};
    STORE(block_count, block_count + 1);
}

void marks_add(uint64_t pc, unsigned state, enum reg borrowed)
{
    const struct block *block = block_numbered(block_count - 1);
    struct mark *mark = area_take(&marks, sizeof *mark);
    *mark = (struct mark){(cache_offset(cache_code.next) - block->code) & 0xffff, (pc - block->pc) & 0x3f,
                          state & 0x3f, borrowed & 0xfU};
    STORE(mark_count, mark_count + 1);
}

bool marks_find(uint64_t address, struct mark *mark, struct span *span)
{
    if (address < CACHE_AT || address >= STUBS_AT)
        return false;
    // In this order, any mark below the count belongs to a block below the other.
    const uint32_t marks_known = LOAD(mark_count), blocks_known = LOAD(block_count);
    const uint64_t offset = address - CACHE_AT;
    const size_t after = COUNT_BEFORE(i, blocks_known, block_numbered(i)->code <= offset);
    if (!after)
        return false;
    const struct block *block = block_numbered(after - 1);
    const uint32_t end = after < blocks_known ? block_numbered(after)->first_mark : marks_known;
    *span = (struct span){block->pc, block->starts, block->ends_in_branch, block->ends_in_syscall};
    for (uint32_t i = block->first_mark; i < end; i++) {
        *mark = ((const struct mark *)marks.start)[i];
        if (block->code + mark->code == offset)
            return true;
    }
    return false;
}

size_t marks_block_count(void)
{
    return block_count;
}

void marks_reset(void)
{
    block_count = mark_count = 0;
    area_empty(&blocks);
    area_empty(&marks);
}
