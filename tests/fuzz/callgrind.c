#include "engine/valgrind/callgrind.h"
#include "fuzz.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    struct callgrind_sums sums = {0};
    (void)size, (void)error;
    vec_push(arena, &sums.functions, {.name = "f"});
    callgrind_add(text, &sums);
}
