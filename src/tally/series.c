#include "tally/series.h"

#include <math.h>

#include "judge/statistics.h"

void series_add(struct series *series, const struct tally *run, const struct profile *profile)
{
    series->profile = profile;
    struct arena scratch = {0};
    const row_vec rows = rows_make(&scratch, run, false);
    while (series->samples.count < rows.count)
        vec_push(series->arena, &series->samples, {0});
    for (size_t i = 0; i < rows.count; i++)
        vec_push(series->arena, &series->samples.items[i], rows.items[i].value);
    tally_add_to_mean(series->arena, &series->mean, series->runs++, run);
    arena_free(&scratch);
}

struct result series_result(struct arena *arena, const struct series *series, const struct result *header)
{
    row_vec rows = rows_make(arena, &series->mean, false);
    for (size_t i = 0; i < rows.count && i < series->samples.count; i++) {
        struct row *row = &rows.items[i];
        row->samples = series->samples.items[i];
        if (row->samples.count > 1 && !isnan(row->value))
            row->noise_percent = statistics_noise_percent(&row->samples);
    }
    rows_prune(&rows, series->mean.units->aggregation.hide_zeros);
    struct result result = *header;
    result.aggregation = series->mean.units->aggregation;
    result.rows = rows;
    result.runs = series->runs;
    if (series->profile)
        profile_add_rows(arena, series->profile, &result);
    return result;
}
