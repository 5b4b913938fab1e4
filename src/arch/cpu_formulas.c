#include "arch/cpu_formulas.h"

unsigned cpu_model_find(const struct cpu_model *models, size_t count, unsigned model)
{
    for (size_t i = 0; i < count; i++)
        if (model >= models[i].first && model <= models[i].last)
            return models[i].cores;
    return 0;
}

void cpu_formulas_add_terms(struct arena *arena, struct cpu_formulas *formulas, const struct cpu_term *terms,
                            size_t count, unsigned cores)
{
    for (const struct cpu_term *term = terms; term < terms + count; term++) {
        if (!(term->cores & cores))
            continue;
        const char **sum = &formulas->of[term->quantity].text;
        const char *text =
            term->weight == 1 ? term->event : arena_printf(arena, "%u * %s", term->weight, term->event);
        *sum = *sum ? arena_printf(arena, "%s + %s", *sum, text) : text;
    }
}
