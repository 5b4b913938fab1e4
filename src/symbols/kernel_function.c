#include "symbols/kernel_function.h"

#include <string.h>

#include "base/text.h"
#include "symbols/entries.h"

enum { CANDIDATES_SHOWN = 8 };

struct entry {
    const char *address, *name;
};

typedef VEC(struct entry) entry_vec;

// A line is "ADDRESS TYPE NAME", and then perhaps a module.
static bool parse_function(struct arena *arena, const char *line, struct entry *entry)
{
    const size_t digits = strspn(line, "0123456789abcdef");
    const char *type = line + digits + 1;
    if (!digits || line[digits] != ' ' || !*type || !strchr("tTwW", *type) || type[1] != ' ')
        return false;
    entry->address = arena_printf(arena, "0x%.*s", (int)digits, line);
    entry->name = arena_strndup(arena, type + 2, strcspn(type + 2, WHITESPACE));
    return true;
}

// The functions whose lines hold the text.
static entry_vec functions_with(struct arena *arena, const char *symbols, const char *text)
{
    entry_vec found = {0};
    for (const char *at = symbols; *text && *at && (at = strstr(at, text)); at += 1 + strcspn(at + 1, "\n")) {
        const char *before = memrchr(symbols, '\n', (size_t)(at - symbols));
        struct entry entry;
        if (parse_function(arena, before ? before + 1 : symbols, &entry))
            vec_push(arena, &found, entry);
    }
    return found;
}

static bool is_entry_of(const struct entry *entry, const char *name)
{
    return text_equal(entry->name, name) ||
           (entries_stem_length(entry->name) == strlen(name) && text_starts_with(entry->name, name));
}

static const char *place_at(struct arena *arena, const char *symbols, uint64_t address, struct error *error)
{
    const entry_vec found =
        functions_with(arena, symbols, arena_printf(arena, "%016jx ", (uintmax_t)address));
    if (found.count)
        return found.items[0].address;
    error_set(error, "no function of the kernel starts at %#jx", (uintmax_t)address);
    error_set_remedy(error, "/proc/kallsyms lists them");
    return NULL;
}

static void not_found(struct arena *arena, const char *name, const entry_vec *similar, struct error *error)
{
    string_vec names = {0};
    vec_each (entry, similar)
        if (!text_starts_with(entry->name, "__pfx_"))
            vec_push(arena, &names, entry->name);
    error_set(error, "no function '%.200s' in the kernel", name);
    error_set_remedy(error, "%s%s%sit may have been inlined, or be in a module that is not loaded",
                     names.count ? "candidates: " : "", text_join(arena, &names, ", ", CANDIDATES_SHOWN),
                     names.count ? "\n" : "");
}

// The kernel's code cannot be read, so nothing tells whether one piece of a function goes on into another.
static void ambiguous(struct arena *arena, const char *name, const entry_vec *entries, struct error *error)
{
    string_vec lines = {0};
    vec_each (entry, entries)
        vec_push(arena, &lines, arena_printf(arena, "calls:%s@kernel  (%.60s)", entry->address, entry->name));
    error_set(error, "'%.200s' is ambiguous: the kernel has %zu functions or pieces of that name", name,
              entries->count);
    error_set_remedy(error, "give one by its address:\n  %s",
                     text_join(arena, &lines, "\n  ", CANDIDATES_SHOWN));
}

const char *kernel_function_place(struct arena *arena, const char *symbols, const char *name,
                                  struct error *error)
{
    uint64_t address = 0;
    if (text_to_u64(name, &address))
        return place_at(arena, symbols, address, error);
    const entry_vec similar = functions_with(arena, symbols, name);
    entry_vec entries = {0};
    vec_each (entry, &similar)
        if (is_entry_of(entry, name))
            vec_push(arena, &entries, *entry);
    if (entries.count > 1) {
        ambiguous(arena, name, &entries, error);
        return NULL;
    }
    // A lone part is what is left of a function whose start was inlined, so only some calls reach it.
    if (entries.count && (strstr(name, ".part.") || !strstr(entries.items[0].name, ".part.")))
        return entries.items[0].name;
    not_found(arena, name, &similar, error);
    return NULL;
}
