#include "fuzz.h"
#include "judge/limit.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    struct limit limit;
    if (limit_parse(arena, text, size % 2, &limit, error))
        limit_covers(&limit,
                     &(struct row){.key = {.name = text + size / 2, .context = "user", .scope = "all"}});
}
