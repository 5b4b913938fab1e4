#include "tally/recipe.h"

#include <math.h>
#include <string.h>

#include "metrics/steps.h"
#include "tally/figure.h"
#include "tally/traits.h"

// The vendors' tables have no field for this. They get a clock's rate from its ticks and the elapsed time.
static bool rests_on_clock_rate(const struct metric_definition *definition)
{
    if (definition->unit && strcasestr(definition->unit, "hz"))
        return true;
    return !definition->from_user && !definition->anchor && *definition->name != '_' &&
           (strcasestr(definition->name, "freq") || strcasestr(definition->name, "latency"));
}

static struct recipe_input input_of(const struct plan *plan, const struct event *event,
                                    const index_vec *counters, const struct figure *figure)
{
    const struct traits traits = traits_of_counters(plan, event, counters);
    return (struct recipe_input){
        .event = event->name,
        .value = status_has_value(figure->status) ? figure_value_in_formula(event, figure->value) : NAN,
        .status = figure->status,
        .merging = traits.merging,
        .is_model_specific = traits_are_model_specific(&traits) && figure->status != STATUS_SIMULATED,
    };
}

const struct recipe *recipe_of_metric(struct arena *arena, const struct tally *tally, size_t unit,
                                      size_t index, const struct pmu *part)
{
    const struct plan *plan = tally->plan;
    const struct metric *metric = &plan->metrics->items[index];
    const struct metric_definition *definition = metric->definition;
    const struct program *program = metric->program;
    struct recipe *recipe = arena_new(arena, struct recipe);
    recipe->steps = steps_write(arena, program, definition->scale > 0 ? definition->scale : 1);
    recipe->is_of_one_machine = program->has_machine_size || rests_on_clock_rate(definition);
    for (size_t i = 0; i < program->value_operands; i++) {
        const size_t event = metric->operands[i].event;
        const index_vec *counters = &plan->operand_counters[index][i];
        struct recipe_input input = {
            .event = program->operands.items[i], .value = NAN, .status = STATUS_NOT_SUPPORTED};
        if (event != NO_INDEX) {
            const struct figure figure = figure_of_counters(tally, unit, counters, part);
            input = input_of(plan, &plan->events->items[event], counters, &figure);
        }
        vec_push(arena, &recipe->inputs, input);
    }
    return recipe;
}
