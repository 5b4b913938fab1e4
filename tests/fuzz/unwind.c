// An .eh_frame, and an .eh_frame_hdr.
#include "fuzz.h"
#include "symbols/unwind_table.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    const struct linked_bytes bytes = {arena_copy(arena, text, size, 1), size, 0x2000};
    const size_t word_size = size % 2 ? 4 : 8;
    code_range_vec ranges = {0};
    (void)error;
    unwind_table_address(bytes, word_size);
    unwind_table_ranges(arena, bytes, word_size, &ranges);
    vec_each (range, &ranges)
        if (range->address + range->size <= range->address)
            abort();
}
