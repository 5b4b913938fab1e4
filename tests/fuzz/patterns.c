// No value may add a folder to a file's name, or a step out of one.
#include <string.h>

#include "base/file_pattern.h"
#include "base/text.h"
#include "fuzz.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    // The pattern ends at a NUL, and the value of V follows.
    setenv("V", strlen(text) < size ? text + strlen(text) + 1 : "7", 1);
    const char *name = file_pattern_expand(arena, text, error);
    if (!name || text_equal(name, "./-"))
        return;
    const string_vec typed = text_split(arena, text, "/"), given = text_split(arena, name, "/");
    if (typed.count != given.count)
        abort();
    if ((strstr(name, "/../") && !strstr(text, "/../")) ||
        (text_starts_with(name, "../") && !text_starts_with(text, "../")))
        abort();
}
