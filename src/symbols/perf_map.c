#include "symbols/perf_map.h"

#include <ctype.h>
#include <string.h>

#include "base/search.h"
#include "base/text.h"

enum { LINE_BYTES = 4096 }; // a longer name is cut

struct entry {
    uint64_t start, size;
    const char *name;
};

// Moves `at` past the number and the blanks that must follow it.
static bool take_number(char **at, uint64_t *number)
{
    if (!isxdigit((unsigned char)**at))
        return false;
    *number = strtoull(*at, at, 16);
    const size_t blanks = strspn(*at, " \t");
    *at += blanks;
    return blanks && *number != UINT64_MAX;
}

static bool parse_entry(char *line, struct entry *entry)
{
    if (!take_number(&line, &entry->start) || !take_number(&line, &entry->size))
        return false;
    line[strcspn(line, "\r\n")] = '\0';
    entry->name = line;
    return *line != '\0';
}

// Gives the whole line's length, or 0 where the map ends: at a line that is still being written, or at a NUL,
// as in a file's hole.
static size_t read_line(FILE *map, char line[static LINE_BYTES])
{
    char rest[LINE_BYTES];
    size_t total = 0;
    for (char *part = line; fgets_unlocked(part, LINE_BYTES, map); part = rest) {
        const size_t length = strlen(part);
        total += length;
        if (length && part[length - 1] == '\n')
            return total;
        if (length < LINE_BYTES - 1)
            break;
    }
    return 0;
}

static int by_address(const void *a, const void *b)
{
    return ORDER(((const struct perf_map_query *)a)->address, ((const struct perf_map_query *)b)->address);
}

// A line that was there before the place ran ends the claims of those before it. A later line may have been
// held in a buffer, so its code may have been there at any time.
static void offer(struct arena *arena, const struct entry *entry, uint64_t line_end,
                  const perf_map_query_vec *sorted)
{
    const char *name = NULL;
    const size_t first = COUNT_BEFORE(i, sorted->count, sorted->items[i].address < entry->start);
    for (size_t i = first; i < sorted->count && sorted->items[i].address - entry->start < entry->size; i++) {
        struct perf_map_query *query = &sorted->items[i];
        if (query->is_reused || text_equal(query->name, entry->name))
            continue;
        if (!name)
            name = arena_strdup(arena, entry->name);
        query->is_reused = query->name && line_end > query->settled_bytes;
        query->name = name;
    }
}

void perf_map_answer(struct arena *arena, FILE *map, const perf_map_query_vec *queries)
{
    char line[LINE_BYTES];
    struct entry entry;
    uint64_t position = 0;
    vec_sort(queries, by_address);
    for (size_t length; (length = read_line(map, line));) {
        position += length;
        if (parse_entry(line, &entry))
            offer(arena, &entry, position, queries);
    }
}
