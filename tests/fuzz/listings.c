// A server's listing of a folder, and a path from a mapfile. No name that passes may lead out of a folder.
#include <string.h>

#include "base/text.h"
#include "fetch/names.h"
#include "fuzz.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    (void)size, (void)error;
    const string_vec names = names_in_listing(arena, text), parts = text_split(arena, text, "/");
    vec_each (name, &names)
        if (strchr(*name, '/') || **name == '.')
            abort();
    vec_each (part, &parts)
        if ((!**part || text_equal(*part, "..")) && names_is_plain_path(text))
            abort();
}
