// Records of the sample ring, each after one byte that gives its size.
#include <linux/perf_event.h>
#include <sys/param.h>

#include "engine/sample/sample_table.h"
#include "fuzz.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    struct sample_table *table = sample_table_new(arena);
    (void)error;
    for (size_t at = 0; at < size;) {
        const size_t length = MIN((unsigned char)text[at], size - at - 1);
        struct record record;
        if (record_parse(arena_copy(arena, text + at + 1, length, 1), length,
                         size % 2 ? PERF_SAMPLE_PERIOD | PERF_SAMPLE_WEIGHT : 0, &record))
            sample_table_add(table, &record);
        at += 1 + length;
    }
    sample_table_close(table);
}
