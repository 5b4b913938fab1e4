#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <stdlib.h>

const char *demangle(struct arena *arena, const char *name, bool with_parameters)
{
    const int options = with_parameters ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS;
    // Rust's older names are also valid C++ ones, so Rust goes first.
    char *plain = rust_demangle(name, options);
    if (!plain)
        plain = cplus_demangle_v3(name, options);
    const char *copy = arena_strdup(arena, plain ? plain : name);
    free(plain);
    return copy;
}
