#include "report/perf_lines.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/map.h"
#include "base/real.h"
#include "base/text.h"

bool perf_is_in_table(const struct result *result, const struct row *row)
{
    // The footer has room for the times of only one command.
    const bool has_several = result->division == BY_COMMAND || result->division == BY_FILE;
    return row->key.kind != ROW_FUNCTION && (row->origin != ROW_FOOTER || has_several);
}

static bool is_shown(const struct perf_lines *lines, const struct row *row)
{
    if (!perf_is_in_table(lines->result, row) || (lines->shows_totals && row->display.is_marginal))
        return false;
    const bool shows_total = lines->shows_totals && row->display.is_core_type;
    if (row->display.role == ROLE_PART && shows_total)
        return status_has_value(row->status) || row->status == STATUS_NOT_COUNTED;
    if (row->display.role == ROLE_TOTAL)
        return shows_total || (row->key.kind == ROW_METRIC && row->origin == ROW_REQUESTED);
    return true;
}

bool perf_lines_next(struct perf_lines *lines, struct perf_line *line)
{
    const row_vec *rows = &lines->result->rows;
    while (lines->next < rows->count && !is_shown(lines, &rows->items[lines->next]))
        lines->next++;
    if (lines->next == rows->count)
        return false;
    const struct row *row = &rows->items[lines->next++];
    *line = (struct perf_line){row->key.kind == ROW_EVENT ? row : NULL,
                               row->key.kind == ROW_METRIC ? row : NULL, row};
    if (line->event && lines->next < rows->count && rows->items[lines->next].display.follows_event)
        line->metric = &rows->items[lines->next++];
    return true;
}

static struct metric_text rate_text(double value)
{
    static const char labels[][8] = {"/sec", "K/sec", "M/sec", "G/sec"};
    size_t step = 0;
    for (; value > 1000 && step + 1 < LENGTH(labels); step++)
        value /= 1000;
    return (struct metric_text){value, 3, "", labels[step]};
}

// What a row's scope adds to its line's prefix: a core type or a device. NULL if nothing.
static const char *pmu_of(const struct row *row)
{
    const char *scope = row->key.scope, *prefix = row->display.perf_id;
    if (row->display.pmu)
        return row->display.pmu;
    if (text_equal(prefix, ROW_ALL))
        return text_equal(scope, ROW_ALL) ? NULL : scope;
    return text_starts_with(scope, prefix) && scope[strlen(prefix)] == '/' ? scope + strlen(prefix) + 1
                                                                           : NULL;
}

// A part, and a metric that only came with its event, leave the PMU to that event's name.
static bool names_its_pmu(const struct row *metric)
{
    return !metric->display.follows_event || (metric->origin == ROW_REQUESTED && !metric->display.pmu);
}

const char *perf_metric_name(struct arena *arena, const struct row *metric)
{
    struct row_key key = metric->key;
    key.cgroup = NULL;
    key.scope = names_its_pmu(metric) && pmu_of(metric) ? pmu_of(metric) : ROW_ALL;
    return row_label(arena, &key);
}

// perf's one decimal would show many a table's metric as 0.0.
static struct metric_text named_text(struct arena *arena, const struct row *metric)
{
    const int usual_decimals = *metric->unit ? 1 : 2, needed_decimals = number_decimals_for(metric->value, 2);
    const char *label = arena_printf(arena, "%s%s%s", metric->unit, *metric->unit ? "  " : "",
                                     perf_metric_name(arena, metric));
    return (struct metric_text){metric->value, MAX(usual_decimals, needed_decimals), "", label};
}

struct metric_text perf_metric_text(struct arena *arena, const struct row *metric)
{
    const char *caption = metric->display.caption;
    switch (metric->display.notation) {
    case NOTATION_RATE:
        return rate_text(metric->value);
    case NOTATION_RATIO:
        return (struct metric_text){metric->value, 2, " ", caption};
    case NOTATION_PERCENT:
        return (struct metric_text){metric->value, 2, "%", caption};
    case NOTATION_PLAIN:
        return (struct metric_text){metric->value, 3, "", caption};
    case NOTATION_WHOLE:
        return (struct metric_text){metric->value, 0, "", caption};
    default:
        return named_text(arena, metric);
    }
}

// Scripts know only perf's two, so a denial is one of them; the notes tell the cause.
const char *perf_status_text(enum status status)
{
    return status == STATUS_NOT_COUNTED ? "<not counted>" : "<not supported>";
}

double perf_running_percent(const struct row *row)
{
    return isnan(row->running_percent) ? 100 : real_whole_part(row->running_percent);
}

const char *perf_unit_text(const struct row *event)
{
    return event->status == STATUS_SIMULATED ? "simulated" : event->unit;
}

bool perf_has_cgroups(const struct result *result)
{
    vec_each (row, &result->rows)
        if (row->key.cgroup)
            return true;
    return false;
}

static bool has_several_pmus(const struct result *result)
{
    const char *seen = NULL;
    vec_each (row, &result->rows) {
        const char *pmu = pmu_of(row);
        if (seen && pmu && !text_equal(seen, pmu))
            return true;
        seen = pmu ? pmu : seen;
    }
    return false;
}

// Headings tell apart what the event's name would have.
static const char *heading_of(struct arena *arena, const struct row *metric, const struct row *event,
                              bool marks_pmus)
{
    const char *heading = perf_metric_text(arena, metric).label;
    if (metric->display.notation == NOTATION_PERCENT && event && text_starts_with(heading, "of all"))
        heading = arena_printf(arena, "%s %s", event->display.perf_name, heading);
    else if (metric->display.notation != NOTATION_NAMED && !text_equal(metric->key.context, ROW_ALL))
        heading = arena_printf(arena, "%s (%s)", heading, metric->key.context);
    const bool is_marked = metric->display.notation == NOTATION_NAMED && names_its_pmu(metric);
    if (pmu_of(metric) && !is_marked && (marks_pmus || metric->display.pmu))
        heading = arena_printf(arena, "%s [%s]", heading, pmu_of(metric));
    return metric->key.cgroup ? arena_printf(arena, "%s %s", heading, metric->key.cgroup) : heading;
}

bool perf_metric_has_column(const struct row *metric)
{
    return metric->origin == ROW_REQUESTED ||
           (metric->display.notation != NOTATION_RATE && metric->traits.identity != IDENTITY_CPUS_UTILIZED);
}

struct metric_grid perf_metric_grid(struct arena *arena, const struct result *result, bool shows_totals)
{
    struct cell {
        const struct row *metric;
        size_t unit, column;
    };
    struct metric_grid grid = {0};
    VEC(struct cell) cells = {0};
    struct map columns = {0}, units = {0};
    struct perf_lines lines = {result, shows_totals, 0};
    const struct row *event = NULL;
    const bool marks_pmus = has_several_pmus(result);
    for (struct perf_line line; perf_lines_next(&lines, &line);) {
        if (line.event)
            event = line.event;
        const size_t unit = map_intern_string(arena, &units, line.row->display.perf_id, grid.units.count);
        if (unit == grid.units.count)
            vec_push(arena, &grid.units, line.row);
        if (!line.metric || !perf_metric_has_column(line.metric))
            continue;
        const char *heading = heading_of(arena, line.metric, event, marks_pmus);
        const size_t column = map_intern_string(arena, &columns, heading, grid.headings.count);
        if (column == grid.headings.count)
            vec_push(arena, &grid.headings, heading);
        vec_push(arena, &cells, {line.metric, unit, column});
    }
    grid.cells = arena_array(arena, const struct row *, grid.units.count *grid.headings.count);
    vec_each (cell, &cells)
        if (status_has_value(cell->metric->status))
            grid.cells[cell->unit * grid.headings.count + cell->column] = cell->metric;
    return grid;
}
