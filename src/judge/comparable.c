#include "judge/comparable.h"

#include <string.h>

#include "base/map.h"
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

const char *comparable_jobs(struct arena *arena, const struct result *base, const struct result *other)
{
    if (base->failure)
        return base->is_stored ? arena_printf(arena, "in the baseline, %s", base->failure) : base->failure;
    if (other->failure)
        return other->failure;
    const struct condition of_name = {"benchmark's name", base->name, other->name, ""};
    return base->name && other->name ? first_difference(arena, &of_name, 1) : NULL;
}

const char *comparable_sides(struct arena *arena, const struct result *base, const struct result *other)
{
    const char *other_job = comparable_jobs(arena, base, other);
    if (other_job)
        return other_job;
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
    // Commands that are run in turns were given their input and status on purpose.
    if (obstacle || !base->is_stored)
        return obstacle;
    if (base->status != other->status)
        return arena_printf(arena, "the exit status (request.status) differs: %u in the baseline, %u now",
                            base->status, other->status);
    if (base->input && !text_equal(base->input, "empty") && !other->input && !other->is_stored)
        return arena_printf(
            arena,
            "standard input (request.input) was '%s' in the baseline, and is not read to its end now; "
            "give it the same, or save the baseline again",
            base->input);
    if (base->input && other->input && !text_equal(base->input, other->input))
        return arena_printf(arena,
                            "standard input (request.input) differs: '%s' in the baseline, '%s' now; give it "
                            "the same, or save the baseline again",
                            base->input, other->input);
    return NULL;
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

// NULL stays NULL.
static const char *without_spaces(struct arena *arena, const char *text)
{
    if (!text)
        return NULL;
    const string_vec words = text_split(arena, text_skip_bom(text), WHITESPACE);
    return text_join(arena, &words, "", SIZE_MAX);
}

// The formula that --metric gave that name, or NULL.
static const char *own_formula(struct arena *arena, const struct result *result, const char *name)
{
    const char *prefix = arena_printf(arena, "%s=", name), *found = NULL;
    vec_each (option, &result->options) {
        if (!text_starts_with(*option, "--metric="))
            continue;
        const char *definition = without_spaces(arena, *option + strlen("--metric="));
        if (text_starts_with(definition, prefix))
            found = definition + strlen(prefix);
    }
    return found;
}

// Follows the metric through the user's other metrics that it is made of. Every version stored the options.
static const char *own_formula_difference(struct arena *arena, const struct result *base,
                                          const struct result *other, const char *metric)
{
    string_vec names = {0};
    struct map seen = {0};
    vec_push(arena, &names, metric);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (!*name || !map_add_string(arena, &seen, name))
            continue;
        const struct condition of_formula = {arena_printf(arena, "formula of %s", name),
                                             own_formula(arena, base, name), own_formula(arena, other, name),
                                             "none from --metric"};
        if (!text_equal(of_formula.before, of_formula.after))
            return first_difference(arena, &of_formula, 1);
        const string_vec words =
            text_split(arena, of_formula.before ? of_formula.before : "", "+-*/%()<>=!&|^,:");
        vec_each (word, &words)
            vec_push(arena, &names, *word);
    }
    return NULL;
}

static const char *definition_difference(struct arena *arena, const struct result *base,
                                         const struct row *base_row, const struct result *other,
                                         const struct row *other_row)
{
    const bool is_metric = base_row->key.kind == ROW_METRIC;
    const struct condition of_row = {is_metric ? "formula" : "event behind the name",
                                     without_spaces(arena, base_row->definition),
                                     without_spaces(arena, other_row->definition), ""};
    if (of_row.before && of_row.after && !text_equal(of_row.before, of_row.after))
        return first_difference(arena, &of_row, 1);
    return is_metric ? own_formula_difference(arena, base, other, base_row->key.name) : NULL;
}

// Without privilege, a baseline holds user space only, though no option says so.
static const char *context_difference(struct arena *arena, const char *before, const char *after)
{
    const char *obstacle = first_difference(arena, &(struct condition){"context", before, after, ""}, 1);
    if (!obstacle)
        return NULL;
    const bool counts_more = text_equal(before, "user") && text_equal(after, ROW_ALL);
    return arena_printf(arena, "%s; %s, or save the baseline again", obstacle,
                        counts_more ? "measure with --all-user" : "count in the same context");
}

const char *comparable_rows(struct arena *arena, const struct result *base, const struct row *base_row,
                            const struct result *other, const struct row *other_row)
{
    const struct condition of_unit = {"unit", base_row->unit, other_row->unit, ""};
    const struct condition of_source = {"source (status)", status_names[base_row->status],
                                        status_names[other_row->status], ""};
    const struct condition of_cpu[] = {
        {"CPU model (machine.cpu_model)", base->machine.cpu_model, other->machine.cpu_model, ""},
        {"CPU model (machine.cpu_id)", base->machine.cpu_id, other->machine.cpu_id, ""},
    };
    const char *obstacle = context_difference(arena, base_row->key.context, other_row->key.context);
    if (!obstacle)
        obstacle = first_difference(arena, &of_unit, 1);
    if (!obstacle)
        obstacle = definition_difference(arena, base, base_row, other, other_row);
    if (obstacle)
        return obstacle;
    if ((base_row->status == STATUS_SIMULATED) != (other_row->status == STATUS_SIMULATED))
        return first_difference(arena, &of_source, 1);
    if (comparable_traits(base_row, other_row).depends_on_cpu)
        return first_difference(arena, of_cpu, LENGTH(of_cpu));
    return NULL;
}
