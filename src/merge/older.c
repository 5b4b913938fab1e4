#include "merge/older.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/text.h"
#include "metrics/builtin.h"
#include "metrics/steps.h"
#include "result/upgrade.h"

struct finder {
    struct arena *arena;
    const struct result *result;
    struct map events; // by label, to the row
};

static const struct row *find_event(const struct finder *finder, struct row_key key)
{
    key.kind = ROW_EVENT;
    const size_t index = map_find_string(&finder->events, row_label(finder->arena, &key));
    return index == NO_INDEX ? NULL : &finder->result->rows.items[index];
}

// `host` is the event row that the metric follows, or NULL.
static const struct row *operand_row(const struct finder *finder, const struct row *metric,
                                     const struct row *host, const char *operand)
{
    if (text_equal(operand, "event"))
        return host;
    struct row_key key = metric->key;
    key.name = operand;
    const struct row *bare = find_event(finder, key);
    key.name = row_name_with_context(finder->arena, &key);
    const struct row *in_context = find_event(finder, key);
    return in_context ? in_context : bare;
}

static struct recipe_input input_of(const struct row *event)
{
    const bool is_in_seconds = event->traits.dimension == DIMENSION_NANOSECONDS &&
                               identity_is_resource_usage(event->traits.identity);
    return (struct recipe_input){
        .event = event->key.name,
        .value = is_in_seconds ? event->value / NS_PER_SECOND : event->value,
        .status = event->status,
        .merging = event->traits.merging,
        .is_model_specific = traits_are_model_specific(&event->traits),
    };
}

// NULL unless the definition gives the metric's value.
static const struct recipe *try_definition(const struct finder *finder, const struct row *metric,
                                           const struct row *host, const struct metric_definition *definition)
{
    struct arena *arena = finder->arena;
    struct program program;
    struct error ignored;
    if (!program_link(arena, definition, false, NULL, &program, &ignored))
        return NULL;
    struct recipe *recipe = arena_new(arena, struct recipe);
    double_vec operands = {0};
    vec_each (operand, &program.operands) {
        const struct row *event = operand_row(finder, metric, host, *operand);
        if (!event)
            return NULL;
        vec_push(arena, &recipe->inputs, input_of(event));
        vec_push(arena, &operands, vec_last(&recipe->inputs)->value);
    }
    const double scale = definition->scale > 0 ? definition->scale : 1;
    const double value = scale * program_run(arena, &program, operands.items)[program.value];
    recipe->steps = steps_write(arena, &program, scale);
    recipe->is_of_one_machine = strcasestr(metric->unit, "hz") != NULL;
    return fabs(value - metric->value) <= 1e-9 * fabs(value) ? recipe : NULL;
}

// The formula that --metric gave it, or NULL.
static const char *own_formula(const struct finder *finder, const struct row *metric)
{
    const char *prefix = arena_printf(finder->arena, "--metric=%s=", metric->key.name), *found = NULL;
    vec_each (option, &finder->result->options)
        if (text_starts_with(*option, prefix))
            found = *option + strlen(prefix);
    return found;
}

static const struct recipe *find_recipe(const struct finder *finder, const struct row *metric,
                                        const struct row *host)
{
    const struct metric_definition own = {.name = metric->key.name, .formula = own_formula(finder, metric)};
    if (own.formula)
        return try_definition(finder, metric, host, &own);
    if (row_is_implied_rate(metric))
        return try_definition(finder, metric, host, &builtin_rate);
    const struct recipe *recipe = NULL;
    for (const struct metric_definition *builtin = builtin_metrics; builtin->name && !recipe; builtin++)
        if (text_equal(builtin->name, metric->key.name))
            recipe = try_definition(finder, metric, host, builtin);
    return recipe;
}

void older_complete(struct arena *arena, struct result *result)
{
    if (period_is_known(result->period))
        return;
    struct finder finder = {.arena = arena, .result = result};
    for (size_t i = 0; i < result->rows.count; i++) {
        struct row *row = &result->rows.items[i];
        if (row->key.kind != ROW_EVENT)
            continue;
        if (row->traits.merging == MERGING_UNKNOWN)
            row->traits.merging = upgrade_merging(result, row);
        map_intern_string(arena, &finder.events, row_label(arena, &row->key), i);
    }
    const struct row *host = NULL;
    vec_each (row, &result->rows) {
        if (row->key.kind == ROW_EVENT)
            host = row;
        else if (row->key.kind == ROW_METRIC && !row->recipe)
            row->recipe = find_recipe(&finder, row, host);
    }
}
