#include "judge/function_files.h"

#include <string.h>

#include "base/map.h"

enum { IN_BEFORE = 1, IN_AFTER = 2 };

struct candidate {
    size_t before, after; // the files' numbers
    size_t shared;        // functions
};

typedef VEC(struct candidate) candidate_vec;

// One table, with its files numbered by name.
struct numbered {
    const struct function_table *table;
    size_t *numbers;
    const unsigned *sides; // by number: which tables have it
};

// What follows it is a version. NULL for a program.
static const char *library_suffix(const char *name)
{
    const char *suffix = strstr(name, ".so");
    while (suffix && suffix[3] && suffix[3] != '.')
        suffix = strstr(suffix + 1, ".so");
    return suffix;
}

static struct numbered number_by_name(struct arena *arena, struct map *names,
                                      const struct function_table *table, unsigned side, unsigned *sides)
{
    size_t *numbers = arena_array(arena, size_t, table->files.count);
    for (size_t i = 0; i < table->files.count; i++) {
        const char *name = table->files.items[i].name, *suffix = library_suffix(name);
        const size_t length = suffix ? (size_t)(suffix - name) + strlen(".so") : strlen(name);
        numbers[i] = map_intern(arena, names, name, length, names->count);
        sides[numbers[i]] |= side;
    }
    return (struct numbered){table, numbers, sides};
}

// Two builds have addresses in common only by chance.
static const char *lasting_name(const struct function_count *function)
{
    return function_is_address(function->name) ? FUNCTION_UNNAMED : function->name;
}

static bool seeks_partner(const struct numbered *it, size_t file)
{
    return it->sides[it->numbers[file]] != (IN_BEFORE | IN_AFTER) &&
           it->table->files.items[file].name[0] != '[';
}

// A map for programs and one for libraries, from a function's name to the first file that has it.
static void find_owners(struct arena *arena, const struct numbered *it, struct map owners[static 2])
{
    for (size_t i = 0; i < it->table->files.count; i++) {
        const struct function_file *file = &it->table->files.items[i];
        if (!seeks_partner(it, i))
            continue;
        struct map *of_kind = &owners[library_suffix(file->name) != NULL];
        vec_each (function, &file->functions)
            map_intern_string(arena, of_kind, lasting_name(function), it->numbers[i]);
    }
}

static candidate_vec find_candidates(struct arena *arena, const struct numbered *before,
                                     const struct numbered *after)
{
    struct map owners[2] = {0}, index = {0};
    candidate_vec candidates = {0};
    find_owners(arena, before, owners);
    for (size_t i = 0; i < after->table->files.count; i++) {
        const struct function_file *file = &after->table->files.items[i];
        if (!seeks_partner(after, i))
            continue;
        const struct map *of_kind = &owners[library_suffix(file->name) != NULL];
        vec_each (function, &file->functions) {
            const size_t pair[] = {map_find_string(of_kind, lasting_name(function)), after->numbers[i]};
            if (pair[0] == NO_INDEX)
                continue;
            const size_t slot = map_intern(arena, &index, pair, sizeof pair, candidates.count);
            if (slot >= candidates.count)
                vec_push(arena, &candidates, {pair[0], pair[1], 0});
            candidates.items[slot].shared++;
        }
    }
    return candidates;
}

static bool is_lone_program(const struct numbered *it, size_t file)
{
    return seeks_partner(it, file) && !library_suffix(it->table->files.items[file].name);
}

// A stripped program may have no name in common with a build that has symbols.
static void add_stripped(struct arena *arena, const struct numbered *before, const struct numbered *after,
                         candidate_vec *candidates)
{
    for (size_t i = 0; i < before->table->files.count; i++)
        for (size_t j = 0; is_lone_program(before, i) && j < after->table->files.count; j++)
            if (is_lone_program(after, j) &&
                before->table->files.items[i].is_stripped != after->table->files.items[j].is_stripped)
                vec_push(arena, candidates, {before->numbers[i], after->numbers[j], 0});
}

static int likeliest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->shared != b->shared)
        return ORDER(b->shared, a->shared);
    return a->before != b->before ? ORDER(a->before, b->before) : ORDER(a->after, b->after);
}

struct file_numbers function_files_match(struct arena *arena, const struct function_table *before,
                                         const struct function_table *after)
{
    const size_t most = before->files.count + after->files.count;
    struct map names = {0};
    unsigned *sides = arena_array(arena, unsigned, most);
    const struct numbered old = number_by_name(arena, &names, before, IN_BEFORE, sides);
    const struct numbered new = number_by_name(arena, &names, after, IN_AFTER, sides);
    size_t *partners = arena_array(arena, size_t, most);
    for (size_t i = 0; i < most; i++)
        partners[i] = i;
    candidate_vec candidates = find_candidates(arena, &old, &new);
    add_stripped(arena, &old, &new, &candidates);
    vec_sort(&candidates, likeliest_first);
    vec_each (pair, &candidates) {
        if (sides[pair->before] != IN_BEFORE || sides[pair->after] != IN_AFTER)
            continue;
        sides[pair->before] = sides[pair->after] = IN_BEFORE | IN_AFTER;
        partners[pair->after] = pair->before;
    }
    for (size_t i = 0; i < after->files.count; i++)
        new.numbers[i] = partners[new.numbers[i]];
    return (struct file_numbers){old.numbers, new.numbers};
}
