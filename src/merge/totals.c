#include "merge/totals.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "metrics/steps.h"

struct adder {
    struct arena *arena;
    const struct merger *merger;
    const struct hosts *hosts;
    const struct merge_figure *figure;
    struct merged_figure merged;
};

static const struct addend no_total = {NAN, STATUS_NOT_COUNTED};

// The first obstacle stands.
static struct addend refuse(struct adder *adder, const char *obstacle)
{
    if (!adder->merged.obstacle)
        adder->merged.obstacle = obstacle;
    return no_total;
}

static bool inputs_differ(const struct recipe *a, const struct recipe *b)
{
    for (size_t i = 0; i < a->inputs.count; i++) {
        const struct recipe_input *left = &a->inputs.items[i], *right = &b->inputs.items[i];
        if (!text_equal(left->event, right->event) || left->merging != right->merging)
            return true;
    }
    return false;
}

// What makes two rows of one name different quantities, or NULL.
static const char *difference(const struct row *a, const struct row *b)
{
    if (!text_equal(a->key.context, b->key.context))
        return "context";
    if (!text_equal(a->unit, b->unit))
        return "unit";
    if (a->definition && b->definition && !text_equal(a->definition, b->definition))
        return "definition";
    if (a->traits.merging && b->traits.merging && a->traits.merging != b->traits.merging)
        return "meaning";
    if (a->recipe && b->recipe &&
        (!text_equal(a->recipe->steps, b->recipe->steps) ||
         a->recipe->inputs.count != b->recipe->inputs.count || inputs_differ(a->recipe, b->recipe)))
        return "formula, or a constant in it,";
    return NULL;
}

static bool is_model_specific(const struct row *row)
{
    if (!row->recipe)
        return traits_are_model_specific(&row->traits);
    vec_each (input, &row->recipe->inputs)
        if (input->is_model_specific)
            return true;
    return false;
}

// Why the values cannot even be set side by side, or NULL.
static const char *unlikeness(const struct adder *adder)
{
    const struct entry *first = NULL;
    vec_each (each, &adder->figure->entries) {
        const struct entry *entry = *each;
        if (!status_has_value(entry->status) && !entry->like->recipe)
            continue;
        if (adder->merger->cpus_differ && is_model_specific(entry->like))
            return "the files are from different CPU models, on which an event need not mean the same";
        const char *what = first && first->like != entry->like ? difference(first->like, entry->like) : NULL;
        if (what)
            return arena_printf(adder->arena, "the %s differs between %s and %s", what,
                                first->file->facts.path, entry->file->facts.path);
        if (!first || (entry->like->recipe && !first->like->recipe))
            first = entry;
    }
    return NULL;
}

static struct spread spread_of(const struct merge_figure *figure)
{
    struct spread spread = {.least = NAN, .mean = NAN, .most = NAN};
    long double sum = 0;
    vec_each (each, &figure->entries) {
        const struct entry *entry = *each;
        if (!status_has_value(entry->status))
            continue;
        if (!spread.files || entry->value < spread.least) {
            spread.least = entry->value;
            spread.least_in = entry->file->facts.scope;
        }
        if (!spread.files || entry->value > spread.most) {
            spread.most = entry->value;
            spread.most_in = entry->file->facts.scope;
        }
        spread.status = status_worse(spread.status, entry->status);
        sum += entry->value;
        spread.mean = (double)(sum / (long double)++spread.files);
    }
    if (!spread.files)
        spread.status = STATUS_NOT_COUNTED;
    return spread;
}

// Names the files without that addend; NULL if all have it. With NO_INDEX, those without the row.
static const char *gap(const struct adder *adder, size_t addend)
{
    const struct merge_file *files = adder->merger->files.items;
    size_t whole = 0, first_gap = 0;
    vec_each (each, &adder->figure->entries) {
        if (addend != NO_INDEX && !status_has_value((*each)->addends[addend].status))
            continue;
        whole++;
        first_gap += (size_t)((*each)->file - files) == first_gap;
    }
    const size_t lacking = adder->merger->files.count - whole;
    if (!lacking)
        return NULL;
    const char *path = files[first_gap].facts.path;
    if (lacking == 1)
        return arena_printf(adder->arena, "%s has no value", path);
    return arena_printf(adder->arena, "%s and %zu more have no value", path, lacking - 1);
}

static const char *merging_obstacle(const struct adder *adder, enum merging merging)
{
    switch (merging) {
    case MERGING_UNKNOWN:
        return "an older xstat did not store whether it was the command's or the whole machine's";
    case MERGING_PEAK:
        return "the peaks need not have come at the same time";
    case MERGING_NONE:
        return "constants and levels do not add up";
    case MERGING_HOST:
        return adder->hosts->host_obstacle;
    default:
        return NULL;
    }
}

static bool is_skipped(const struct entry *entry, enum merging merging)
{
    return merging == MERGING_HOST && entry->file->repeats_host;
}

static struct addend add_up(struct adder *adder, size_t index, enum merging merging)
{
    const char *obstacle = gap(adder, index);
    if (obstacle || (obstacle = merging_obstacle(adder, merging)))
        return refuse(adder, obstacle);
    enum status status = STATUS_COUNTED;
    long double sum = 0;
    double most = -INFINITY;
    vec_each (entry, &adder->figure->entries) {
        const struct addend *addend = &(*entry)->addends[index];
        if (is_skipped(*entry, merging)) {
            adder->merged.skips_repeats = true;
            continue;
        }
        status = status_worse(status, addend->status);
        sum += addend->value;
        most = MAX(most, addend->value);
    }
    return (struct addend){merging == MERGING_MOST ? most : (double)sum, status};
}

static struct addend total_of_event(struct adder *adder)
{
    enum merging merging = MERGING_UNKNOWN;
    vec_each (entry, &adder->figure->entries) {
        merging = (*entry)->like->traits.merging;
        if (merging == MERGING_UNKNOWN)
            break;
    }
    return add_up(adder, 0, merging);
}

static double run(const struct program *program, const double *operands)
{
    struct arena scratch = {0};
    const double value = program_run(&scratch, program, operands)[program->value];
    arena_free(&scratch);
    return value;
}

// An entry whose formula gave a value, which xstat then withdrew; or NULL. One that only divided by zero adds
// to the total like any other.
static const struct entry *find_withdrawn(const struct adder *adder, const struct program *program,
                                          size_t inputs)
{
    double *operands = arena_array(adder->arena, double, inputs);
    vec_each (entry, &adder->figure->entries) {
        if (status_has_value((*entry)->status))
            continue;
        for (size_t i = 0; i < inputs; i++)
            operands[i] = (*entry)->addends[i].value;
        if (!isnan(run(program, operands)))
            return *entry;
    }
    return NULL;
}

// Whether twice the counts in the same time give the same value, as they do for any ratio of counts.
static bool is_scale_free(struct arena *arena, const struct recipe *recipe, const struct program *program,
                          const double *totals)
{
    double *doubled = arena_array(arena, double, recipe->inputs.count);
    for (size_t i = 0; i < recipe->inputs.count; i++)
        doubled[i] = totals[i] * (recipe->inputs.items[i].merging == MERGING_MOST ? 1 : 2);
    const double value = run(program, totals);
    return fabs(run(program, doubled) - value) <= 1e-9 * fabs(value);
}

// Why a formula that grows with the counts does not hold for their totals, or NULL.
static const char *scale_obstacle(const struct adder *adder, const struct recipe *recipe)
{
    size_t distinct_files = 0;
    vec_each (file, &adder->merger->files)
        distinct_files += !file->repeats_host;
    bool is_one_files = distinct_files == 1, takes_time = false;
    vec_each (input, &recipe->inputs) {
        is_one_files &= input->merging != MERGING_SUM;
        takes_time |= input->merging == MERGING_MOST;
    }
    if (recipe->is_of_one_machine && !is_one_files)
        return "the formula holds for the counts of one machine, not for a sum";
    return takes_time ? adder->hosts->clock_obstacle : NULL;
}

static struct addend compute(struct adder *adder, const struct recipe *recipe, const struct program *program)
{
    double *totals = arena_array(adder->arena, double, recipe->inputs.count);
    enum status status = STATUS_COUNTED;
    for (size_t i = 0; i < recipe->inputs.count; i++) {
        const struct addend total = add_up(adder, i, recipe->inputs.items[i].merging);
        totals[i] = total.value;
        if (status_has_value(total.status))
            status = status_worse(status, total.status);
    }
    const double value = run(program, totals);
    if (isnan(value))
        return refuse(adder, "the formula gives no value for the totals");
    adder->merged.obstacle = NULL; // any input without a total was in a branch that is not taken
    const char *obstacle = scale_obstacle(adder, recipe);
    if (obstacle && !is_scale_free(adder->arena, recipe, program, totals))
        return refuse(adder, obstacle);
    return (struct addend){value, status};
}

static struct addend total_of_metric(struct adder *adder)
{
    const char *missing = gap(adder, NO_INDEX);
    if (missing)
        return refuse(adder, missing);
    vec_each (entry, &adder->figure->entries)
        if (!(*entry)->like->recipe)
            return refuse(adder, arena_printf(adder->arena,
                                              "%s is from an older xstat, which did not store the formula",
                                              (*entry)->file->facts.path));
    const struct entry *first = adder->figure->entries.items[0];
    const struct recipe *recipe = first->like->recipe;
    struct program program;
    if (!steps_parse(adder->arena, recipe->steps, recipe->inputs.count, &program))
        return refuse(adder,
                      arena_printf(adder->arena, "the formula in %s is damaged", first->file->facts.path));
    const struct entry *withdrawn = find_withdrawn(adder, &program, recipe->inputs.count);
    if (withdrawn)
        return refuse(adder, arena_printf(adder->arena, "%s has no value", withdrawn->file->facts.path));
    return compute(adder, recipe, &program);
}

// An estimate is as uncertain as the part of it that was counted least.
static void add_times(struct merged_figure *merged, const struct merge_figure *figure)
{
    const enum merging merging = figure->first->traits.merging;
    vec_each (each, &figure->entries) {
        const struct entry *entry = *each;
        if (is_skipped(entry, merging))
            continue;
        merged->places += entry->places;
        merged->run_time = merging == MERGING_MOST ? MAX(merged->run_time, entry->run_time)
                                                   : merged->run_time + entry->run_time;
        if (isnan(merged->running_percent) || entry->running_percent < merged->running_percent)
            merged->running_percent = entry->running_percent;
    }
}

static enum status worst_status(const struct merge_figure *figure)
{
    enum status status = STATUS_NOT_COUNTED;
    vec_each (entry, &figure->entries)
        status = status_worse(status, (*entry)->status);
    return status;
}

struct merged_figure totals_of(const struct merger *merger, const struct hosts *hosts,
                               const struct merge_figure *figure)
{
    struct adder adder = {.arena = merger->arena,
                          .merger = merger,
                          .hosts = hosts,
                          .figure = figure,
                          .merged = {.total = no_total, .running_percent = NAN, .spread = spread_of(figure)}};
    struct merged_figure *merged = &adder.merged;
    const bool has_any_value = merged->spread.files > 0;
    merged->obstacle = unlikeness(&adder);
    if (merged->obstacle)
        merged->spread = spread_of(&(struct merge_figure){0});
    else
        merged->total =
            figure->first->key.kind == ROW_EVENT ? total_of_event(&adder) : total_of_metric(&adder);
    add_times(merged, figure);
    // The files' own notes say why.
    if (!has_any_value && !status_has_value(merged->total.status)) {
        merged->total.status = worst_status(figure);
        merged->obstacle = NULL;
    }
    return *merged;
}
