// A function's name on the first line, and then /proc/kallsyms. What goes into a probe's definition must be
// one word.
#include <string.h>

#include "base/text.h"
#include "fuzz.h"
#include "symbols/kernel_function.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    (void)size;
    const size_t length = strcspn(text, "\n");
    const char *place =
        kernel_function_place(arena, text + length, arena_strndup(arena, text, length), error);
    if (place ? strpbrk(place, WHITESPACE) != NULL : !error->status)
        abort();
}
