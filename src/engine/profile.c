#include "engine/profile.h"

#include "result/functions.h"

// An address means something only in its own build, and two containers may have two at one path.
const char *function_cost_key(struct arena *arena, const struct function_cost *function)
{
    const char *name = function->name ? function->name : "";
    const char *build_id = function->origin && function_is_address(name) ? function->origin->build_id : NULL;
    return arena_printf(arena, "%x %s %s\n%s", function->context, build_id ? build_id : "", function->file,
                        name);
}
