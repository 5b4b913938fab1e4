#include "report/perf_lines.h"

#include <math.h>
#include <sys/param.h>

#include "base/real.h"
#include "base/text.h"

static bool is_shown(const struct perf_lines *lines, const struct row *row)
{
    if (row->kind == ROW_FUNCTION || row->origin == ORIGIN_FOOTER)
        return false;
    if (row->role == ROLE_PART && lines->shows_totals && row->is_core_type)
        return row->status <= STATUS_NOT_COUNTED;
    return row->role != ROLE_TOTAL || row->is_requested || (lines->shows_totals && row->is_core_type);
}

bool perf_lines_next(struct perf_lines *lines, struct perf_line *line)
{
    const row_vec *rows = &lines->result->rows;
    while (lines->next < rows->count && !is_shown(lines, &rows->items[lines->next]))
        lines->next++;
    if (lines->next == rows->count)
        return false;
    const struct row *row = &rows->items[lines->next++];
    *line =
        (struct perf_line){row->kind == ROW_EVENT ? row : NULL, row->kind == ROW_METRIC ? row : NULL, row};
    if (line->event && lines->next < rows->count && rows->items[lines->next].follows_event)
        line->metric = &rows->items[lines->next++];
    return true;
}

static struct metric_text rate_text(double value)
{
    static const char *const labels[] = {"/sec", "K/sec", "M/sec", "G/sec"};
    size_t step = 0;
    for (; value > 1000 && step + 1 < LENGTH(labels); step++)
        value /= 1000;
    return (struct metric_text){value, 3, "", labels[step]};
}

// perf's one decimal would show many a table's metric as 0.0.
static struct metric_text named_text(struct arena *arena, const struct row *metric)
{
    struct metric_text text = {metric->value, *metric->unit ? 1 : 2, "", metric->name};
    text.decimals = MAX(text.decimals, number_decimals_for(text.value, 2));
    const struct row unscoped = {
        .kind = ROW_METRIC,
        .name = metric->name,
        .context = metric->context,
        .scope = metric->follows_event || !text_equal(metric->unit_id, "all") ? "all" : metric->scope};
    text.label =
        arena_printf(arena, "%s%s%s", metric->unit, *metric->unit ? "  " : "", row_label(arena, &unscoped));
    return text;
}

struct metric_text perf_metric_text(struct arena *arena, const struct row *metric)
{
    const struct metric_definition *definition = metric->definition;
    const char *label = definition->label ? definition->label : definition->unit;
    switch (definition->style) {
    case STYLE_RATE:
        return rate_text(metric->value);
    case STYLE_RATIO:
        return (struct metric_text){metric->value, 2, " ", label};
    case STYLE_PERCENT:
        return (struct metric_text){metric->value, 2, "%", label};
    case STYLE_PLAIN:
        return (struct metric_text){metric->value, 3, "", label};
    case STYLE_WHOLE:
        return (struct metric_text){metric->value, 0, "", label};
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

const char *perf_unit_name(const struct aggregation *aggregation)
{
    static const char *const levels[] = {"node", "socket", "die", "cluster", "cache", "core"};
    static const char *const modes[] = {[AGGREGATE_CPU] = "cpu", [AGGREGATE_THREAD] = "thread"};
    return aggregation->mode == AGGREGATE_TOPOLOGY ? levels[aggregation->level] : modes[aggregation->mode];
}

bool perf_has_cgroups(const struct result *result)
{
    vec_each (row, &result->rows)
        if (row->cgroup)
            return true;
    return false;
}

// Headings tell apart what the event's name would have.
static const char *heading_of(struct arena *arena, const struct row *metric, const struct row *event)
{
    const char *heading = perf_metric_text(arena, metric).label;
    if (metric->definition->style == STYLE_PERCENT && event && text_starts_with(heading, "of all"))
        heading = arena_printf(arena, "%s %s", event->perf_name, heading);
    else if (metric->definition->style != STYLE_NAMED && !text_equal(metric->context, "all"))
        heading = arena_printf(arena, "%s (%s)", heading, metric->context);
    if (metric->pmu)
        heading = arena_printf(arena, "%s [%s]", heading, metric->pmu);
    return metric->cgroup ? arena_printf(arena, "%s %s", heading, metric->cgroup) : heading;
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
    for (struct perf_line line; perf_lines_next(&lines, &line);) {
        event = line.event ? line.event : event;
        const size_t unit = map_intern_string(arena, &units, line.row->unit_id, grid.units.count);
        if (unit == grid.units.count)
            vec_push(arena, &grid.units, line.row);
        if (!line.metric || (!line.metric->is_requested && (line.metric->definition->style == STYLE_RATE ||
                                                            text_equal(line.metric->name, "cpus_utilized"))))
            continue;
        const char *heading = heading_of(arena, line.metric, event);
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
