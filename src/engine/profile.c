#include "engine/profile.h"

const char *function_cost_key(struct arena *arena, const struct function_cost *function)
{
    return arena_printf(arena, "%x %s\n%s", function->context, function->file,
                        function->name ? function->name : "");
}
