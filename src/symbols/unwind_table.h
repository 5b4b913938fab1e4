// Where a file's functions begin and end, as its .eh_frame says. Stripping leaves that section, because
// exceptions need it. No length or pointer in it is trusted.
#pragma once

#include "base/arena.h"

// Bytes of a file, in this machine's byte order, and where they are linked.
struct linked_bytes {
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
};

struct code_range {
    uint64_t address, size;
    const char *name; // or NULL
};

typedef VEC(struct code_range) code_range_vec;

// Appends a range without a name for each entry that can be read. `word_size` is that of the file's pointers.
void unwind_table_ranges(struct arena *arena, struct linked_bytes table, size_t word_size,
                         code_range_vec *ranges);

// The address of the table that an .eh_frame_hdr leads to, or 0.
uint64_t unwind_table_address(struct linked_bytes header, size_t word_size);
