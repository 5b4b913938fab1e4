#include "result/series.h"

#include <math.h>

#include "result/statistics.h"

void series_add(struct series *series, const struct tally *run)
{
    struct arena scratch = {0};
    const row_vec rows = rows_make(&scratch, run, false);
    while (series->samples.count < rows.count)
        vec_push(series->arena, &series->samples, {0});
    for (size_t i = 0; i < rows.count; i++)
        vec_push(series->arena, &series->samples.items[i], rows.items[i].value);
    tally_add_to_mean(series->arena, &series->mean, series->runs++, run);
    arena_free(&scratch);
}

row_vec series_rows(struct arena *arena, const struct series *series)
{
    row_vec rows = rows_make(arena, &series->mean, false);
    for (size_t i = 0; i < rows.count && i < series->samples.count; i++) {
        struct row *row = &rows.items[i];
        row->samples = series->samples.items[i];
        if (row->samples.count > 1 && !isnan(row->value))
            row->noise_percent = statistics_noise_percent(&row->samples);
    }
    rows_prune(&rows, series->mean.units->aggregation.hide_zeros);
    return rows;
}
