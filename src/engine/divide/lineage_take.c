#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/utf8.h"
#include "engine/divide/families.h"
#include "engine/divide/lineage_state.h"
#include "perf/exits.h"
#include "result/row.h"

enum { NAMES_IN_NOTE = 5 };

// Adds each place's reading to its family's row of `cells`.
static void add_readings(const struct lineage *lineage, const struct counter_readings *readings,
                         struct reading *cells)
{
    const column_vec *columns = &lineage->roster.columns;
    for (size_t column = 0; column < columns->count; column++) {
        const struct counter_readings *counter = &readings[columns->items[column].counter];
        for (size_t i = 0; i < counter->count; i++) {
            const size_t row = family_at(lineage, counter->places[i]);
            if (counter->places[i].cpu == columns->items[column].cpu)
                cells_add(&cells[row * columns->count + column], &counter->values[i], 1);
        }
    }
}

// A task that was born in the run has reported all of its part, however the intervals cut it up.
static void prefer_reports(const struct lineage *lineage)
{
    vec_each (task, &lineage->roster.tasks) {
        struct task_sum *sum = &(*task)->sums[PERIOD_WHOLE];
        if (!sum->is_present || !has_reported(lineage, *task) || (*task)->is_cut ||
            (*task)->since < lineage->begun_ns)
            continue;
        memcpy(sum->cells, (*task)->pending, width_of(lineage) * sizeof *sum->cells);
        sum->has_gap = sum->lacks_start = sum->is_read_apart = false;
    }
}

// Whether groups took turns on a PMU: it has several, and those that ran longest did not cover the time.
static bool was_multiplexed(const struct plan *plan, const struct counter_readings *readings)
{
    struct arena scratch = {0};
    struct map longest = {0}; // a PMU, to its place in `running`
    double_vec running = {0};
    double enabled = 0, covered = 0;
    size_t groups = 0;
    vec_each (group, &plan->groups) {
        struct reading sum = {0};
        readings_add_up(&readings[group->counters.items[0]], &sum);
        if (group->kind != PMU_CORE || !sum.enabled)
            continue;
        const size_t index = map_intern_string(&scratch, &longest, group->pmu->name, running.count);
        if (index >= running.count)
            vec_push(&scratch, &running, 0);
        running.items[index] = MAX(running.items[index], (double)sum.running);
        enabled = MAX(enabled, (double)sum.enabled);
        groups++;
    }
    vec_each (time, &running)
        covered += *time;
    const bool is_crowded = groups > running.count;
    arena_free(&scratch);
    return is_crowded && covered < 0.999 * enabled;
}

static void withdraw_mixed(const struct lineage *lineage, struct counter_readings *readings)
{
    const struct plan *plan = lineage->opening->plan;
    if (!lineage->exits || !exits_may_mix_counters(lineage->exits) || !lineage->has_grandchildren ||
        !was_multiplexed(plan, readings))
        return;
    vec_each (column, &lineage->roster.columns)
        if (plan->groups.items[plan->counters.items[column->counter].group].kind == PMU_CORE)
            readings[column->counter].status = STATUS_NOT_COUNTED;
    notes_add(
        lineage->opening->notes,
        "Not counted: the hardware events. Before Linux 6.12 the kernel mixes up the counts of each task "
        "if they take turns on the PMU; count fewer at once.");
}

// "cc1, ld", of the shares that have counts in the rest; or "".
static const char *name_concerned(struct arena *arena, const struct breakdown *breakdown)
{
    struct map seen = {0};
    string_vec names = {0};
    vec_each (share, &breakdown->shares)
        if ((share->is_unknown || share->lacks_start) && names.count <= NAMES_IN_NOTE &&
            map_add_string(arena, &seen, share->name))
            vec_push(arena, &names,
                     names.count < NAMES_IN_NOTE ? utf8_repair(arena, share->name) : "and others");
    return names.count ? text_join(arena, &names, ", ", SIZE_MAX) : "";
}

static const char *whose_rest(const struct lineage *lineage, bool whole_run)
{
    if (lineage->has_strangers && lineage->exits)
        return "the counts of tasks whose records the kernel dropped, because too many came and went";
    if (!lineage->exits)
        return "what tasks that were born later counted before they had counters of their own";
    if (!counts_the_young(lineage))
        return "the counts of tasks that were still alive, whose own the kernel tells only as they exit";
    if (whole_run)
        return "the first moments of tasks that were still alive, which their rows lack";
    return "the first moments of each task that outlives its first interval, which its row lacks";
}

// Of the intervals only the first is explained, or there would be no end of notes.
static void explain_rest(struct lineage *lineage, struct arena *arena, const struct breakdown *breakdown,
                         bool whole_run)
{
    if (!whole_run && lineage->has_explained)
        return;
    lineage->has_explained |= !whole_run;
    const char *names = name_concerned(arena, breakdown);
    if (*names)
        names = arena_printf(arena, " (%s%s)", whole_run ? "" : "at first: ", names);
    notes_add(lineage->opening->notes, ROW_UNATTRIBUTED " has %s%s.", whose_rest(lineage, whole_run), names);
}

bool lineage_take(void *division, struct arena *arena, bool whole_run, struct measurement *measurement,
                  struct error *error)
{
    (void)error;
    struct lineage *lineage = division;
    struct counter_readings *readings = measurement->readings;
    const size_t count = lineage->families.count;
    struct family *families = arena_array(arena, struct family, count);
    struct reading *totals = arena_array(arena, struct reading, count * width_of(lineage));
    struct reading *debts =
        whole_run ? arena_array(arena, struct reading, count * width_of(lineage)) : lineage->debts;
    add_readings(lineage, readings, totals);
    for (size_t i = 0; i < count; i++)
        families[i] = (struct family){.left = totals + i * width_of(lineage),
                                      .debt = debts + i * width_of(lineage),
                                      .has_strangers = lineage->has_strangers};
    if (whole_run)
        prefer_reports(lineage);
    withdraw_mixed(lineage, readings);
    const struct breakdown *breakdown =
        families_divide(arena, &lineage->roster, whole_run ? PERIOD_WHOLE : PERIOD_RECENT, families, count);
    if (whole_run && lineage->roster.has_forgotten)
        return true;
    if (!whole_run)
        roster_trim(&lineage->roster, is_still_needed);
    if (breakdown->rest)
        explain_rest(lineage, arena, breakdown, whole_run);
    measurement->breakdown = breakdown;
    return true;
}
