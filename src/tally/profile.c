#include "tally/profile.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "event/modifiers.h"

static struct row function_row(struct arena *arena, const struct profile *profile,
                               const struct function_cost *function)
{
    const char *name = function->name;
    if (!name)
        name = arena_printf(arena, "[unknown] in %s", text_basename(function->file));
    return (struct row){
        .key = {.kind = ROW_FUNCTION,
                .scope = ROW_ALL,
                .file = function->file,
                .name = name,
                .context = context_name(arena, function->context)},
        .traits = {.dimension = DIMENSION_PERCENT, .depends_on_cpu = !profile->is_exact},
        .status = profile->is_exact ? STATUS_SIMULATED : STATUS_COUNTED,
        .unit = "%",
        .value = 100 * (double)function->weight / (double)MAX(profile->weight, 1),
        .noise_percent = NAN,
        .running_percent = NAN,
        .hits = function->hits,
        .latency = profile->has_latency && function->latency
                       ? (double)function->latency / (double)function->hits
                       : NAN,
        .display = {.perf_id = ROW_ALL,
                    .perf_name = function->name ? name : "[unknown]",
                    .places = 1,
                    .share_percent = NAN},
    };
}

static struct row copy_of(struct arena *arena, struct row row)
{
    row.key.file = arena_strdup(arena, row.key.file);
    row.key.name = arena_strdup(arena, row.key.name);
    row.key.context = arena_strdup(arena, row.key.context);
    row.display.perf_name = arena_strdup(arena, row.display.perf_name);
    return row;
}

static void add_hits(struct row *sum, const struct row *added)
{
    sum->hits += added->hits;
    sum->latency += (added->latency - sum->latency) * (double)added->hits / (double)sum->hits;
}

static void add_facts(struct arena *arena, struct profile_facts *facts, const struct profile *profile)
{
    if (!facts->event)
        *facts = (struct profile_facts){arena_strdup(arena, profile->event), 0, profile->precision,
                                        profile->has_latency, profile->is_exact};
    facts->hits += profile->hits;
    facts->precision = MIN(facts->precision, profile->precision);
}

void profile_add_run(struct arena *arena, struct profile_sum *sum, const struct profile *profile)
{
    if (!profile) {
        samples_skip_run(arena, &sum->shares);
        return;
    }
    struct arena scratch = {0};
    row_vec rows = {0};
    uint64_t listed = 0;
    vec_each (function, &profile->functions) {
        vec_push(&scratch, &rows, function_row(&scratch, profile, function));
        listed += function->weight;
    }
    const size_t *slots = samples_add_run(arena, &sum->shares, &rows, listed == profile->weight ? 0 : NAN);
    for (size_t i = 0; i < rows.count; i++) {
        if (slots[i] == sum->functions.count)
            vec_push(arena, &sum->functions, copy_of(arena, rows.items[i]));
        else
            add_hits(&sum->functions.items[slots[i]], &rows.items[i]);
    }
    add_facts(arena, &sum->facts, profile);
    arena_free(&scratch);
}

static double mean_of_known(const double_vec *samples)
{
    double sum = 0, count = 0;
    vec_each (sample, samples) {
        if (!isnan(*sample)) {
            sum += *sample;
            count++;
        }
    }
    return sum / count;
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
    result->profile = arena_copy(arena, &sum->facts, 1, sizeof sum->facts);
    VEC(struct ranking) rankings = {0};
    for (size_t slot = 0; slot < sum->functions.count; slot++)
        vec_push(arena, &rankings, {mean_of_known(&sum->shares.samples.items[slot]), slot});
    vec_sort(&rankings, heaviest_first);
    vec_each (ranking, &rankings) {
        struct row row = sum->functions.items[ranking->slot];
        row.samples = sum->shares.samples.items[ranking->slot];
        row.value = ranking->share;
        row.noise_percent = samples_noise_percent(&row.samples);
        vec_push(arena, &result->rows, row);
    }
}
