// The note of a USDT probe, in memory of just its size.
#include <string.h>

#include "fuzz.h"
#include "symbols/usdt.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    (void)error;
    const struct linked_bytes note = {.bytes = arena_copy(arena, text, size, 1), .size = size};
    struct usdt_site site;
    if (usdt_parse_note(arena, note, size % 2 ? 4 : 8, size, &site) && strlen(site.name) > size)
        abort();
}
