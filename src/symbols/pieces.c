#include "symbols/pieces.h"

#include <string.h>

#include "symbols/demangle.h"

static bool is_suffix(const char *word, size_t length)
{
    static const char words[][12] = {"constprop",   "isra",       "part",   "cold",
                                     "lto_priv",    "localalias", "llvm",   "__uniq",
                                     "specialized", "argprom",    "argelim"};
    for (size_t i = 0; i < LENGTH(words); i++)
        if (strlen(words[i]) == length && memcmp(word, words[i], length) == 0)
            return true;
    return length && strspn(word, "0123456789") >= length;
}

// From the end, since Go's and Rust's own names have dots too.
static size_t stem_length(const char *name)
{
    size_t length = strlen(name);
    for (const char *dot; (dot = memrchr(name, '.', length)) && dot > name; length = (size_t)(dot - name))
        if (!is_suffix(dot + 1, (size_t)(name + length - dot) - 1))
            break;
    return length;
}

static bool has_suffix(const char *name, const char *suffix)
{
    return strstr(name + stem_length(name), suffix) != NULL;
}

const char *pieces_function_name(struct arena *arena, const char *linker_name)
{
    return demangle(arena, arena_strndup(arena, linker_name, stem_length(linker_name)), true);
}

bool pieces_belong_together(const char *linker_name, const char *other)
{
    const size_t length = stem_length(linker_name);
    return strncmp(linker_name, other, length) == 0 && stem_length(other) == length;
}

bool piece_is_cold(const char *linker_name)
{
    return has_suffix(linker_name, ".cold");
}

bool piece_is_part(const char *linker_name)
{
    return has_suffix(linker_name, ".part");
}

bool piece_continues(const char *caller, const char *callee)
{
    return piece_is_part(callee) && !piece_is_part(caller);
}
