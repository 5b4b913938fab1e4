#include "judge/comparable.h"

#include "base/text.h"
#include "engine/table.h"

// Something that must be the same on both sides.
struct condition {
    const char *field, *before, *after;
    const char *if_none; // stands for NULL
};

static const char *first_difference(struct arena *arena, const struct condition *conditions, size_t count)
{
    for (const struct condition *it = conditions; it < conditions + count; it++)
        if (!text_equal(it->before, it->after))
            return arena_printf(arena, "the %s differs: '%s' in the baseline, '%s' now", it->field,
                                it->before ? it->before : it->if_none, it->after ? it->after : it->if_none);
    return NULL;
}

const char *comparable_sides(struct arena *arena, const struct result *base, const struct result *other)
{
    const struct condition conditions[] = {
        {"source (machine.simulator)", base->machine.simulator, other->machine.simulator,
         "none: real counters"},
        {"machine.architecture", base->machine.architecture, other->machine.architecture, ""},
        {"coverage (request.coverage)", base->coverage, other->coverage, ""},
        {"function (request.within)", base->within, other->within, "the whole command"},
    };
    const char *obstacle = first_difference(arena, conditions, LENGTH(conditions));
    if (!text_equal(base->machine.simulator, other->machine.simulator))
        return arena_printf(arena, "%s; %s", obstacle,
                            engine_advise_repeat(arena, base->machine.simulator, other->machine.simulator));
    if (!obstacle && base->input && other->input && !text_equal(base->input, other->input))
        return arena_printf(arena,
                            "standard input (request.input) differs: '%s' in the baseline, '%s' now; give it "
                            "the same, or save the baseline again",
                            base->input, other->input);
    return obstacle;
}

struct traits comparable_traits(const struct row *base_row, const struct row *other_row)
{
    const struct traits *base = &base_row->traits, *other = &other_row->traits;
    if (base->is_inferred != other->is_inferred)
        return base->is_inferred ? *other : *base;
    struct traits traits = *other;
    traits.depends_on_cpu |= base->depends_on_cpu;
    return traits;
}

const char *comparable_rows(struct arena *arena, const struct result *base, const struct row *base_row,
                            const struct result *other, const struct row *other_row)
{
    const struct condition of_rows[] = {
        {"context", base_row->key.context, other_row->key.context, ""},
        {"unit", base_row->unit, other_row->unit, ""},
    };
    const struct condition of_source = {"source (status)", status_names[base_row->status],
                                        status_names[other_row->status], ""};
    const struct condition of_cpu[] = {
        {"CPU model (machine.cpu_model)", base->machine.cpu_model, other->machine.cpu_model, ""},
        {"CPU model (machine.cpu_id)", base->machine.cpu_id, other->machine.cpu_id, ""},
    };
    const char *obstacle = first_difference(arena, of_rows, LENGTH(of_rows));
    if (obstacle)
        return obstacle;
    if ((base_row->status == STATUS_SIMULATED) != (other_row->status == STATUS_SIMULATED))
        return first_difference(arena, &of_source, 1);
    if (comparable_traits(base_row, other_row).depends_on_cpu)
        return first_difference(arena, of_cpu, LENGTH(of_cpu));
    return NULL;
}
