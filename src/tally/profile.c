#include "tally/profile.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"

static struct row function_row(struct arena *arena, const struct profile *profile,
                               const struct function_cost *function)
{
    const struct function_details details = {
        .file = function->file,
        .samples = function->hits,
        .latency = profile->has_latency ? (double)function->latency / (double)function->hits : NAN,
    };
    const char *name = function->name ? function->name : "[unknown]";
    return (struct row){
        .kind = ROW_FUNCTION,
        .scope = "all",
        .name = function->name ? name : arena_printf(arena, "%s in %s", name, text_basename(details.file)),
        .perf_name = name,
        .context = context_name(arena, function->context),
        .unit = "%",
        .value = 100 * (double)function->weight / (double)MAX(profile->weight, 1),
        .noise_percent = NAN,
        .running_percent = NAN,
        .function = arena_copy(arena, &details, 1, sizeof details),
    };
}

void profile_add_rows(struct arena *arena, const struct profile *profile, struct result *result)
{
    const struct profile_facts facts = {profile->event, profile->hits, profile->precision,
                                        profile->has_latency};
    result->profile = arena_copy(arena, &facts, 1, sizeof facts);
    vec_each (function, &profile->functions)
        vec_push(arena, &result->rows, function_row(arena, profile, function));
}
