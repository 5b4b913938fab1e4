#include "symbols/unwind_table.h"

#include <string.h>

// A pointer's encoding, from the Linux Standard Base: its format, and what it is relative to.
enum { WORD, ULEB128, UNSIGNED_2, UNSIGNED_4, UNSIGNED_8, SLEB128 = 9, SIGNED_2, SIGNED_4, SIGNED_8 };
enum { FORMAT_MASK = 0x0f, RELATIVE_TO_ITSELF = 0x10, UNREADABLE = 0xff };

struct cursor {
    const struct linked_bytes *from;
    size_t word_size, at, end;
    bool has_failed;
};

static void take(struct cursor *cursor, void *value, size_t size)
{
    cursor->has_failed |= size > cursor->end - cursor->at;
    if (cursor->has_failed)
        return;
    memcpy(value, cursor->from->bytes + cursor->at, size);
    cursor->at += size;
}

#define TAKE(cursor, type)                                                                                   \
    ({                                                                                                       \
        type value_ = 0;                                                                                     \
        take(cursor, &value_, sizeof value_);                                                                \
        value_;                                                                                              \
    })

static void skip_leb128(struct cursor *cursor)
{
    while (TAKE(cursor, uint8_t) & 0x80) {
    }
}

// No linker can relocate a LEB128, so no address is written as one.
static uint64_t take_number(struct cursor *cursor, unsigned encoding)
{
    switch (encoding & FORMAT_MASK) {
    case WORD:
        return cursor->word_size == sizeof(uint32_t) ? TAKE(cursor, uint32_t) : TAKE(cursor, uint64_t);
    case UNSIGNED_2:
        return TAKE(cursor, uint16_t);
    case UNSIGNED_4:
        return TAKE(cursor, uint32_t);
    case SIGNED_2:
        return (uint64_t)TAKE(cursor, int16_t);
    case SIGNED_4:
        return (uint64_t)TAKE(cursor, int32_t);
    case UNSIGNED_8:
    case SIGNED_8:
        return TAKE(cursor, uint64_t);
    default:
        cursor->has_failed = true;
        return 0;
    }
}

static uint64_t take_address(struct cursor *cursor, unsigned encoding)
{
    const unsigned relation = encoding & ~(unsigned)FORMAT_MASK;
    const uint64_t base = relation == RELATIVE_TO_ITSELF ? cursor->from->address + cursor->at : 0;
    cursor->has_failed |= relation && relation != RELATIVE_TO_ITSELF;
    return base + take_number(cursor, encoding);
}

// The body of the entry that starts at `at`. It has failed at the table's end.
static struct cursor enter(const struct linked_bytes *table, size_t word_size, size_t at)
{
    struct cursor cursor = {.from = table, .word_size = word_size, .at = at, .end = table->size};
    uint64_t length = TAKE(&cursor, uint32_t);
    if (length == UINT32_MAX)
        length = TAKE(&cursor, uint64_t);
    cursor.has_failed |= !length || length > cursor.end - cursor.at;
    if (!cursor.has_failed)
        cursor.end = cursor.at + length;
    return cursor;
}

// Each letter of an augmentation stands for some data, and R for the encoding of addresses.
static unsigned encoding_among(struct cursor *data, const char *letters)
{
    for (; *letters && *letters != 'R'; letters++) {
        if (*letters == 'P')
            take_number(data, TAKE(data, uint8_t));
        else if (*letters == 'L')
            TAKE(data, uint8_t);
        else if (!strchr("SBG", *letters))
            return UNREADABLE;
    }
    return *letters ? TAKE(data, uint8_t) : WORD;
}

// How the functions that share a common entry (CIE) write their addresses.
static unsigned encoding_of(struct cursor common)
{
    enum { MOST_HEADER_BYTES = 64 };
    if (common.end - common.at > MOST_HEADER_BYTES)
        common.end = common.at + MOST_HEADER_BYTES;
    const uint32_t id = TAKE(&common, uint32_t);
    const uint8_t version = TAKE(&common, uint8_t);
    const char *augmentation = (const char *)common.from->bytes + common.at;
    while (TAKE(&common, uint8_t)) {
    }
    if (common.has_failed || id || (version != 1 && version != 3))
        return UNREADABLE;
    if (*augmentation != 'z')
        return *augmentation ? UNREADABLE : WORD;
    skip_leb128(&common); // the alignment of code
    skip_leb128(&common); // that of data
    if (version == 1)     // the return address's register
        TAKE(&common, uint8_t);
    else
        skip_leb128(&common);
    skip_leb128(&common); // the length of the data
    const unsigned encoding = encoding_among(&common, augmentation + 1);
    return common.has_failed ? UNREADABLE : encoding;
}

void unwind_table_ranges(struct arena *arena, struct linked_bytes table, size_t word_size,
                         code_range_vec *ranges)
{
    size_t common_at = NO_INDEX;
    unsigned encoding = UNREADABLE;
    for (struct cursor entry = enter(&table, word_size, 0); !entry.has_failed;
         entry = enter(&table, word_size, entry.end)) {
        const size_t start = entry.at, back = TAKE(&entry, uint32_t);
        if (!back || back > start) // it is a common entry itself, or is damaged
            continue;
        if (common_at != start - back) {
            common_at = start - back;
            encoding = encoding_of(enter(&table, word_size, common_at));
        }
        const uint64_t address = take_address(&entry, encoding), size = take_number(&entry, encoding);
        if (!entry.has_failed && address && address + size > address)
            vec_push(arena, ranges, {.address = address, .size = size});
    }
}

uint64_t unwind_table_address(struct linked_bytes header, size_t word_size)
{
    struct cursor cursor = {.from = &header, .word_size = word_size, .end = header.size};
    const uint8_t version = TAKE(&cursor, uint8_t), encoding = TAKE(&cursor, uint8_t);
    TAKE(&cursor, uint16_t); // the encodings of its own index
    const uint64_t address = take_address(&cursor, encoding);
    return cursor.has_failed || version != 1 ? 0 : address;
}
