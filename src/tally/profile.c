#include "tally/profile.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "event/modifiers.h"
#include "result/functions.h"
#include "symbols/demangle.h"
#include "symbols/outline.h"
#include "tally/samples.h"

static struct function_shares *shares_of(struct arena *arena, struct arena *scratch, struct profile_sum *sum,
                                         const struct function_cost *function)
{
    const size_t slot =
        map_intern_string(arena, &sum->index, function_cost_key(scratch, function), sum->functions.count);
    if (slot == sum->functions.count)
        vec_push(arena, &sum->functions,
                 {.sum = {.name = function->name ? arena_strdup(arena, function->name) : NULL,
                          .file = arena_strdup(arena, function->file),
                          .context = function->context}});
    return &sum->functions.items[slot];
}

static void add_functions(struct arena *arena, struct profile_sum *sum, const struct profile *profile)
{
    struct arena scratch = {0};
    vec_each (function, &profile->functions) {
        if (!function->hits)
            continue;
        struct function_shares *it = shares_of(arena, &scratch, sum, function);
        const double percent = 100 * (double)function->weight / (double)MAX(profile->weight, 1);
        it->sum.hits += function->hits;
        it->sum.latency += function->latency;
        it->percent_sum += percent;
        vec_push(arena, &it->shares, {sum->absent_shares.count, percent});
    }
    arena_free(&scratch);
}

static void add_facts(struct arena *arena, struct profile_sum *sum, const struct profile *profile)
{
    struct profile_facts *facts = &sum->facts;
    if (!facts->event)
        *facts = (struct profile_facts){arena_strdup(arena, profile->event), 0, profile->precision,
                                        profile->has_latency, profile->is_exact};
    facts->hits += profile->hits;
    facts->precision = MIN(facts->precision, profile->precision);
    sum->top = MAX(sum->top, profile->top);
    sum->profiles++;
}

void profile_add_run(struct arena *arena, struct profile_sum *sum, const struct profile *profile)
{
    // An exact profile that nobody asked to see is only for the table.
    const bool is_shown = profile && (profile->top || !profile->is_exact);
    if (is_shown) {
        add_functions(arena, sum, profile);
        add_facts(arena, sum, profile);
    }
    vec_push(arena, &sum->absent_shares, is_shown && profile->functions.count ? 0 : NAN);
}

static uint64_t hits_shown(const struct profile_sum *sum, uint64_t hits)
{
    return sum->facts.is_exact ? (hits + sum->profiles / 2) / sum->profiles : hits;
}

static double_vec share_in_each_run(struct arena *arena, const struct profile_sum *sum,
                                    const struct function_shares *function)
{
    const size_t runs = sum->absent_shares.count;
    double *samples = arena_array(arena, double, runs);
    memcpy(samples, sum->absent_shares.items, runs * sizeof *samples);
    vec_each (share, &function->shares)
        samples[share->run] = share->percent;
    return (double_vec){samples, runs, runs};
}

static double known_count(const double_vec *samples)
{
    double count = 0;
    vec_each (sample, samples)
        count += !isnan(*sample);
    return count;
}

static const char *row_name(struct arena *arena, const struct function_cost *function)
{
    if (!function->name)
        return arena_printf(arena, "[unknown] in %s", text_basename(function->file));
    if (function_is_address(function->name))
        return arena_printf(arena, "%s+%s", text_basename(function->file), function->name);
    // A demangler would stop at a stub's suffix.
    const char *suffix = outline_names_stub(function->name) ? strrchr(function->name, '@') : "";
    const char *stem = arena_strndup(arena, function->name, strlen(function->name) - strlen(suffix));
    return arena_printf(arena, "%s%s", demangle(arena, stem, false), suffix);
}

static struct row function_row(struct arena *arena, const struct profile_sum *sum,
                               const struct function_shares *shares)
{
    const struct function_cost *function = &shares->sum;
    const char *name = row_name(arena, function);
    const double_vec samples = share_in_each_run(arena, sum, shares);
    return (struct row){
        .key = {.kind = ROW_FUNCTION,
                .scope = ROW_ALL,
                .file = function->file,
                .name = name,
                .context = context_name(arena, function->context)},
        .traits = {.dimension = DIMENSION_PERCENT, .depends_on_cpu = !sum->facts.is_exact},
        .status = sum->facts.is_exact ? STATUS_SIMULATED : STATUS_COUNTED,
        .unit = "%",
        .value = shares->percent_sum / known_count(&samples),
        .samples = samples,
        .noise_percent = samples_noise_percent(&samples),
        .running_percent = NAN,
        .hits = hits_shown(sum, function->hits),
        .latency = sum->facts.has_latency && function->latency
                       ? (double)function->latency / (double)function->hits
                       : NAN,
        .display = {.perf_id = ROW_ALL,
                    .perf_name = function->name ? name : "[unknown]",
                    .places = 1,
                    .share_percent = NAN},
    };
}

struct ranking {
    double share;
    size_t slot;
};

// Equal shares keep the order that the engine gave them.
static int heaviest_first(const void *left, const void *right)
{
    const struct ranking *a = left, *b = right;
    return a->share != b->share ? ORDER(b->share, a->share) : ORDER(a->slot, b->slot);
}

void profile_add_rows(struct arena *arena, const struct profile_sum *sum, struct result *result)
{
    if (!sum->facts.event)
        return;
    struct profile_facts facts = sum->facts;
    facts.hits = hits_shown(sum, facts.hits);
    result->profile = arena_copy(arena, &facts, 1, sizeof facts);
    VEC(struct ranking) rankings = {0};
    for (size_t slot = 0; slot < sum->functions.count; slot++)
        vec_push(arena, &rankings, {sum->functions.items[slot].percent_sum, slot});
    vec_sort(&rankings, heaviest_first);
    rankings.count = MIN(rankings.count, sum->top);
    vec_each (ranking, &rankings)
        vec_push(arena, &result->rows, function_row(arena, sum, &sum->functions.items[ranking->slot]));
}
