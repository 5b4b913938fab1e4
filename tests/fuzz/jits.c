// A JIT's perf map.
#include <string.h>

#include "fuzz.h"
#include "symbols/perf_map.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    FILE *map = fmemopen(arena_copy(arena, text, size, 1), size, "r");
    perf_map_query_vec queries = {0};
    (void)error;
    if (!map)
        return;
    for (uint64_t i = 0; i < 8; i++)
        vec_push(arena, &queries, {.address = i * 0x10 - 1, .settled_bytes = i % 3 * size / 2});
    perf_map_answer(arena, map, &queries);
    fclose(map);
    vec_each (query, &queries)
        if (query->name ? !*query->name || strchr(query->name, '\n') : query->is_reused)
            abort();
}
