#include "live/load.h"

#include <math.h>
#include <sys/param.h>

#include "base/clock.h"

struct load load_read(void)
{
    struct load load = {.at_ns = clock_read_ns(CLOCK_MONOTONIC)};
    load.idle = process_idle_times(&load.arena);
    return load;
}

// From the idle time, which a tickless kernel clocks, whereas it only samples user and system time. NAN for a
// CPU that was offline, or for a span that is too short, as the last may be.
static double busy_percent(const struct load *before, const struct load *now, size_t cpu)
{
    const int64_t span_ns = now->at_ns - before->at_ns;
    if (cpu >= before->idle.count || before->idle.items[cpu] < 0 || now->idle.items[cpu] < 0 ||
        span_ns < (int64_t)LOAD_INTERVAL_MS_MIN * NS_PER_MS / 2)
        return NAN;
    const int64_t idle_ns = MAX(now->idle.items[cpu] - before->idle.items[cpu], 0);
    return 100 * (double)MAX(span_ns - idle_ns, 0) / (double)span_ns;
}

static struct row busy_row(const char *scope, double percent)
{
    return (struct row){.key = {.kind = ROW_METRIC, .scope = scope, .name = "busy", .context = ROW_ALL},
                        .traits.dimension = DIMENSION_PERCENT,
                        .status = isnan(percent) ? STATUS_NOT_COUNTED : STATUS_COUNTED,
                        .unit = "%",
                        .value = isnan(percent) ? percent : (double)(int)(percent + 0.5),
                        .display.perf_id = scope};
}

static row_vec followed_by(struct arena *arena, row_vec first, const row_vec *rest)
{
    vec_each (row, rest)
        vec_push(arena, &first, *row);
    return first;
}

void load_add_rows(struct arena *arena, const struct load *before, const struct load *now,
                   const struct units *units, struct board_interval *interval)
{
    row_vec rows = {0}, totals = {0};
    double sum = 0;
    for (size_t cpu = 0; cpu < now->idle.count; cpu++) {
        const size_t unit = units_find(units, (struct place){.cpu = (int)cpu});
        if (unit == NO_INDEX)
            continue;
        const double percent = busy_percent(before, now, cpu);
        sum += percent;
        vec_push(arena, &rows, busy_row(units->list.items[unit].id, percent));
    }
    if (!rows.count)
        return;
    vec_push(arena, &totals,
             busy_row(ROW_ALL, rows.count == units->list.count ? sum / (double)rows.count : NAN));
    interval->rows = followed_by(arena, rows, &interval->rows);
    interval->totals = followed_by(arena, totals, &interval->totals);
}
