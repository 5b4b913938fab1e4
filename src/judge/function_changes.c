#include "judge/function_changes.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/map.h"
#include "base/real.h"
#include "base/text.h"
#include "judge/comparable.h"
#include "judge/function_files.h"
#include "judge/statistics.h"

// The chance of naming any function of two identical programs. It is well below the usual 5%, because counts
// are not quite normal.
static const double alpha = 0.005;

// How much a machine's speed may differ between two sessions, which the runs of neither can show.
static const double drift = 0.1;

enum { MANY_DEGREES = 100 };

// A function on one side.
struct presence {
    bool is_there;
    double count, spread, calls;
    const char *stripped; // as in struct function_change
};

struct pair {
    const char *name, *file;
    struct presence before, after;
};

typedef VEC(struct pair) pair_vec;

// Which names of a file mean the same on both sides. The others are summed as FUNCTION_UNNAMED.
enum trust { TRUST_ALL, TRUST_SYMBOLS, TRUST_NONE };

struct paired_file {
    const struct function_file *first; // that was met
    enum trust trust;
    struct map pairs; // by name
};

struct pairing {
    struct arena *arena;
    struct paired_file *files;
    pair_vec pairs;
};

// What a difference is held against. Variances are those of one run's count.
struct noise {
    double runs_before, runs_after, degrees;
    double sample_weight;
    double least_margin;                   // for a function whose runs agree by chance
    double critical, critical_of_sampling; // standard errors; a variance that is known needs fewer
    double drift;
};

// Addresses hold within one build. If only one side had symbols, as when a server is down, no function is new
// or gone for that.
static void weigh_trust(const struct pairing *pairing, const struct function_table *table,
                        const size_t *numbers)
{
    for (size_t i = 0; i < table->files.count; i++) {
        const struct function_file *file = &table->files.items[i];
        struct paired_file *paired = &pairing->files[numbers[i]];
        if (!paired->first)
            paired->first = file;
        else if (file->is_stripped != paired->first->is_stripped)
            paired->trust = TRUST_NONE;
        else if (!file->build_id || !text_equal(file->build_id, paired->first->build_id))
            paired->trust = MAX(paired->trust, TRUST_SYMBOLS);
    }
}

static const char *name_to_pair(const struct paired_file *file, const char *name)
{
    const bool is_trusted =
        file->trust == TRUST_ALL || (file->trust == TRUST_SYMBOLS && !function_is_address(name));
    return is_trusted ? name : FUNCTION_UNNAMED;
}

// Two versions of a library may both have run, and are summed. The later side's name for the file stands.
static void add_side(struct pairing *pairing, const struct function_table *table, const size_t *numbers,
                     bool is_after)
{
    pair_vec *pairs = &pairing->pairs;
    for (size_t i = 0; i < table->files.count; i++) {
        const struct function_file *file = &table->files.items[i];
        struct paired_file *paired = &pairing->files[numbers[i]];
        vec_each (function, &file->functions) {
            const char *name = name_to_pair(paired, function->name);
            const size_t slot = map_intern_string(pairing->arena, &paired->pairs, name, pairs->count);
            if (slot >= pairs->count)
                vec_push(pairing->arena, pairs, {.name = name});
            struct pair *pair = &pairs->items[slot];
            struct presence *side = is_after ? &pair->after : &pair->before;
            pair->file = file->name;
            side->is_there = true;
            side->count += function->count;
            side->spread += function->spread;
            side->calls = name == function->name ? side->calls + function->calls : NAN;
            if (file->is_stripped && (text_equal(name, FUNCTION_UNNAMED) || function_is_address(name)))
                side->stripped = file->name;
        }
    }
}

static pair_vec pair_up(struct arena *arena, const struct function_table *before,
                        const struct function_table *after)
{
    const struct file_numbers numbers = function_files_match(arena, before, after);
    struct pairing pairing = {
        .arena = arena,
        .files = arena_array(arena, struct paired_file, before->files.count + after->files.count)};
    weigh_trust(&pairing, before, numbers.before);
    weigh_trust(&pairing, after, numbers.after);
    add_side(&pairing, before, numbers.before, false);
    add_side(&pairing, after, numbers.after, true);
    return pairing.pairs;
}

static double pooled_variance(const struct noise *noise, const struct pair *pair)
{
    if (noise->degrees < 1)
        return 0;
    return ((noise->runs_before - 1) * pair->before.spread * pair->before.spread +
            (noise->runs_after - 1) * pair->after.spread * pair->after.spread) /
           noise->degrees;
}

// Samples fall at random, so a count varies at least as a Poisson variable does.
static double sampling_variance(const struct noise *noise, const struct pair *pair)
{
    return (noise->sample_weight - 1) * (pair->before.count + pair->after.count) / 2;
}

// Bonferroni: alpha is shared among the functions that vary. Where some do, a few runs of another may agree
// by chance, as a hash table's collisions can; each further run makes that about half as likely.
static struct noise noise_of(const struct function_table *before, const struct function_table *after,
                             const pair_vec *pairs, bool is_paired)
{
    struct noise noise = {.runs_before = (double)before->runs,
                          .runs_after = (double)after->runs,
                          .degrees = (double)before->runs + (double)after->runs - 2,
                          .sample_weight = MAX(before->sample_weight, after->sample_weight)};
    if (noise.sample_weight > 1 && !is_paired)
        noise.drift = drift;
    double varying = 0, largest = 0;
    vec_each (pair, pairs) {
        varying += pooled_variance(&noise, pair) > 0 || sampling_variance(&noise, pair) > 0;
        largest = MAX(largest, pooled_variance(&noise, pair));
    }
    if (varying > 0 && noise.degrees >= 1) {
        noise.least_margin = 3 * MATH(sqrt)(largest * MATH(exp2)(-noise.degrees));
        noise.critical = statistics_t_critical(alpha / varying, noise.degrees);
        noise.critical_of_sampling = statistics_t_critical(alpha / varying, MAX(noise.degrees, MANY_DEGREES));
    }
    return noise;
}

static bool exceeds_noise(const struct noise *noise, const struct pair *pair)
{
    const double of_runs = noise->critical * MATH(sqrt)(pooled_variance(noise, pair));
    const double of_samples = noise->critical_of_sampling * MATH(sqrt)(sampling_variance(noise, pair));
    const double of_one_run = MAX(MAX(of_runs, of_samples), noise->least_margin);
    const double margin = of_one_run * MATH(sqrt)(1 / noise->runs_before + 1 / noise->runs_after);
    return fabs(pair->after.count - pair->before.count) > margin + noise->drift * pair->before.count;
}

// A function without samples may still have run.
static enum function_fate fate_of(const struct pair *pair, bool is_exact)
{
    if (!is_exact || pair->before.is_there == pair->after.is_there)
        return FUNCTION_CHANGED;
    return pair->after.is_there ? FUNCTION_NEW : FUNCTION_GONE;
}

static struct function_change change_of(const struct pair *pair, bool is_exact)
{
    return (struct function_change){.name = pair->name,
                                    .file = pair->file,
                                    .fate = fate_of(pair, is_exact),
                                    .before = pair->before.count,
                                    .after = pair->after.count,
                                    .calls_before = is_exact ? pair->before.calls : NAN,
                                    .calls_after = is_exact ? pair->after.calls : NAN,
                                    .stripped_before = pair->before.stripped,
                                    .stripped_after = pair->after.stripped};
}

static int largest_first(const void *left, const void *right)
{
    const struct function_change *a = left, *b = right;
    const double size_a = fabs(a->after - a->before), size_b = fabs(b->after - b->before);
    if (size_a != size_b)
        return ORDER(size_b, size_a);
    const int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : strcmp(a->file, b->file);
}

static bool can_be_compared(struct arena *scratch, const struct result *base, const struct result *other)
{
    const struct function_table *before = base->functions, *after = other->functions;
    if (!before || !after || comparable_sides(scratch, base, other))
        return false;
    if (before->is_exact != after->is_exact || !text_equal(before->event, after->event))
        return false;
    return before->is_exact || text_equal(base->machine.cpu_id, other->machine.cpu_id);
}

static struct function_changes compare_tables(struct arena *arena, struct arena *scratch,
                                              const struct function_table *before,
                                              const struct function_table *after, bool is_paired)
{
    const pair_vec pairs = pair_up(scratch, before, after);
    const struct noise noise = noise_of(before, after, &pairs, is_paired);
    struct function_changes changes = {.event = after->event,
                                       .dimension = after->is_time ? DIMENSION_NANOSECONDS : DIMENSION_NUMBER,
                                       .is_exact = after->is_exact,
                                       .is_noise_known = noise.degrees >= 1};
    vec_each (pair, &pairs) {
        changes.total_before += pair->before.count;
        changes.total_after += pair->after.count;
    }
    if (changes.total_before == changes.total_after || (!changes.is_exact && !changes.is_noise_known))
        return changes;
    vec_each (pair, &pairs)
        if (exceeds_noise(&noise, pair))
            vec_push(arena, &changes.functions, change_of(pair, changes.is_exact));
    vec_sort(&changes.functions, largest_first);
    return changes;
}

struct function_changes function_changes_between(struct arena *arena, const struct result *base,
                                                 const struct result *other, bool is_paired)
{
    struct arena scratch = {0};
    struct function_changes changes = {0};
    if (can_be_compared(&scratch, base, other))
        changes = compare_tables(arena, &scratch, base->functions, other->functions, is_paired);
    arena_free(&scratch);
    return changes;
}

const char *function_fate_name(enum function_fate fate)
{
    static const enum_name names[] = {
        [FUNCTION_CHANGED] = "changed", [FUNCTION_NEW] = "new", [FUNCTION_GONE] = "gone"};
    return names[fate];
}
