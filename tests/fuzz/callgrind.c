#include "engine/valgrind/audit.h"
#include "engine/valgrind/function_costs.h"
#include "fuzz.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    struct callgrind_sums sums = {0};
    (void)error;
    vec_push(arena, &sums.functions, {.name = "f", .object = "/a"});
    const struct setup setup = {.notes = &(struct notes){.arena = arena}};
    struct function_costs costs = {0};
    if (callgrind_add(arena, text, &sums))
        function_costs_add(arena, &setup, text, &costs);
    function_costs_profile(arena, &setup, &costs, &sums);
    audit_gap(&sums.ranges, 1, size % 2);
}
