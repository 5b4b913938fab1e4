#include "cli/yield.h"

#include "report/perf_lines.h"
#include "tally/rows.h"

static bool is_a_figure_of(const struct report *report, const struct row *row)
{
    if (report->metric_only)
        return row->key.kind == ROW_METRIC && (!report->layout->is_perf || perf_metric_has_column(row));
    // The clock needs no counter, so it stands for one only if it was asked for.
    return row->origin == ROW_REQUESTED ||
           (row->origin != ROW_FOOTER && row->traits.identity != IDENTITY_WALL_TIME);
}

struct census {
    size_t figures, refused;
};

static struct census census_of(const struct report *report, const row_vec *rows)
{
    struct census census = {0};
    vec_each (row, rows) {
        if (!is_a_figure_of(report, row))
            continue;
        census.figures++;
        census.refused += row->status == STATUS_NOT_SUPPORTED || row->status == STATUS_DENIED;
    }
    return census;
}

bool yield_check(const struct report *report, const struct result *result, const struct tally *tally,
                 struct error *error)
{
    const struct census shown = census_of(report, &result->rows);
    if (shown.refused < shown.figures)
        return true;
    // A result leaves out hidden zeros, and the implied metrics that have no value.
    struct arena scratch = {0};
    const row_vec rows = rows_make(&scratch, tally, false);
    const struct census all = census_of(report, &rows);
    arena_free(&scratch);
    if (all.refused < all.figures || (!all.figures && !report->metric_only))
        return true;
    if (!report->metric_only)
        return fail(error, "nothing could be counted");
    error_set(error, "--metric-only has nothing to show: %s",
              all.figures ? "no metric's events could be counted" : "these events have no metric");
    return remedy(error, "leave it out to see the counts");
}
