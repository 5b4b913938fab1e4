#include "engine/valgrind/audit.h"
#include "fuzz.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    struct callgrind_sums sums = {0};
    (void)error;
    vec_push(arena, &sums.functions, {.name = "f", .object = "/a"});
    callgrind_add(arena, text, &sums);
    audit_gap(&sums.ranges, 1, size % 2);
}
