#include "tally/series.h"

#include <math.h>

#include "tally/tasks.h"

static void add_samples(struct series *series, const struct tally *run)
{
    struct arena scratch = {0};
    const row_vec rows = rows_make(&scratch, run, false);
    samples_add_run(series->arena, &series->samples, &rows, NAN);
    arena_free(&scratch);
}

// Each run has tasks of its own.
static void add_to_mean(struct series *series, const struct tally *run)
{
    if (run->units->aggregation.mode != AGGREGATE_TASK) {
        tally_add_to_mean(series->arena, &series->mean, series->runs, run);
    } else if (!series->runs) {
        tasks_copy(series->arena, &series->mean, run);
    } else {
        struct arena scratch = {0};
        const struct tally aligned = tasks_align(series->arena, &scratch, &series->mean, series->runs, run);
        tally_add_to_mean(series->arena, &series->mean, series->runs, &aligned);
        series->mean.programs = NULL;
        arena_free(&scratch);
    }
}

void series_add(struct series *series, const struct tally *run, const struct profile *profile)
{
    // The mean of one run is that run, so a plain count needs no history of samples.
    if (series->runs == 1)
        add_samples(series, &series->mean);
    if (series->runs > 0)
        add_samples(series, run);
    add_to_mean(series, run);
    series->runs++;
    profile_add_run(series->arena, &series->profile, profile);
    function_sums_add_run(series->arena, &series->functions, profile);
}

// An event with a mean had a value in every run that its program was in. In the others it counted nothing.
static void fill_absences(struct arena *arena, const row_vec *rows)
{
    vec_each (row, rows) {
        if (row->key.kind != ROW_EVENT || isnan(row->value))
            continue;
        double_vec samples = {0};
        vec_each (sample, &row->samples)
            vec_push(arena, &samples, isnan(*sample) ? 0 : *sample);
        row->samples = samples;
    }
}

struct result series_result(struct arena *arena, const struct series *series, const struct result *header)
{
    const struct aggregation *aggregation = &series->mean.units->aggregation;
    struct result result = *header;
    rows_describe_division(arena, &series->mean, false, &result);
    result.runs = series->runs;
    // Only a result that will be stored has a host.
    if (header->host && result.division == BY_NOTHING)
        result.rows = rows_make_mergeable(arena, &series->mean);
    else
        result.rows = rows_make(arena, &series->mean, false);
    if (series->runs > 1)
        samples_attach(&series->samples, &result.rows);
    if (aggregation->only_programs)
        fill_absences(arena, &result.rows);
    rows_prune(&result.rows, aggregation->hide_zeros);
    vec_each (row, &result.rows)
        if (!isnan(row->value))
            row->noise_percent = samples_noise_percent(&row->samples);
    profile_add_rows(arena, &series->profile, &result);
    result.functions = function_sums_table(arena, &series->functions);
    return result;
}
