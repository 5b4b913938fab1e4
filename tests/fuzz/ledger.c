// A ledger that the command has written over. Each piece of the input is a byte that picks a part of the
// file, a byte that gives an offset in words, and a word.
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/translate/span_profile.h"
#include "fuzz.h"

enum {
    SITES = 2,
    RECORDS = 3,
    RECORDS_AT = 128 << 20,
    RECORD_BYTES = 17 << 20,
    PIECE = 2 + sizeof(uint32_t)
};

static void put(int fd, size_t at, const void *bytes, size_t size)
{
    if (pwrite(fd, bytes, size, (off_t)at) != (ssize_t)size)
        abort();
}

static void fill(const struct ledger_layout *layout, const unsigned char *input, size_t size)
{
    const size_t parts[] = {
        offsetof(struct ledger, start_error),
        offsetof(struct ledger, was_loaded),
        offsetof(struct ledger, files[1]),
        LEDGER_SPANS_AT,
        LEDGER_SPANS_AT + offsetof(struct ledger_spans, items),
        RECORDS_AT,
        RECORDS_AT + RECORD_BYTES + ledger_span_counters_at(layout->total_count),
    };
    if (ftruncate(layout->fd, RECORDS_AT + RECORDS * RECORD_BYTES) < 0)
        abort();
    for (const unsigned char *piece = input; piece + PIECE <= input + size; piece += PIECE)
        put(layout->fd, parts[piece[0] % LENGTH(parts)] + piece[1] * sizeof(uint32_t), piece + 2,
            sizeof(uint32_t));
}

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    (void)error;
    const struct ledger_layout layout = {.fd = memfd_create("fuzz", 0),
                                         .function_count = SITES,
                                         .total_count = TOTAL_FIRST_CALLS + SITES,
                                         .record_capacity = RECORDS,
                                         .records_at = RECORDS_AT,
                                         .record_bytes = RECORD_BYTES};
    const struct setup setup = {
        .machine = machine_new(arena, NULL), .profiling.top = 3, .notes = &(struct notes){.arena = arena}};
    struct ledger_summary summary;
    fill(&layout, (const unsigned char *)text, size);
    if (ledger_read_summary(arena, &layout, size % 2, &summary) && summary.fault == FAULT_NONE) {
        if (strlen(summary.untranslated_text) > LEDGER_TEXT)
            abort();
        ledger_read_tasks(arena, &layout, &summary);
        span_profile_make(arena, &setup, &layout, &summary.spans, size % TOTAL_FIRST_CALLS, "event");
    }
    close(layout.fd);
}
