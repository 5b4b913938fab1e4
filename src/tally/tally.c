#include "tally/tally.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"

// The clocks of a task's events are read at slightly different moments. A turn off the PMU lasts far longer.
static const double timing_slack_ns = 50e3, timing_slack_share = 0.002;

// How long each task ran on each core type, in one pass.
struct residency_times {
    struct map tasks;
    VEC(double *) times; // by task, then core type; the total comes last
};

// What one pass tells of the time that its hardware events had.
struct clocks {
    struct residency_times resident;
    bool cover_one_span; // all were read after the command had ended
    double longest_enabled;
    double_vec longest_by_task; // in place of that, for the shares of a breakdown
};

static double *times_of_task(struct arena *arena, struct residency_times *resident, pid_t task, size_t types)
{
    const size_t index = map_intern(arena, &resident->tasks, &task, sizeof task, resident->times.count);
    if (index == resident->times.count)
        vec_push(arena, &resident->times, arena_array(arena, double, types + 1));
    return resident->times.items[index];
}

static struct residency_times residency_times_make(struct arena *arena, const struct residency *residency,
                                                   const struct counter_readings *readings)
{
    struct residency_times resident = {0};
    const size_t types = residency->by_type.count;
    for (size_t type = 0; type <= types; type++) {
        const size_t counter = type < types ? residency->by_type.items[type] : residency->total;
        for (size_t i = 0; counter != NO_INDEX && i < readings[counter].count; i++)
            times_of_task(arena, &resident, readings[counter].places[i].task, types)[type] +=
                (double)readings[counter].values[i].running;
    }
    vec_each (times, &resident.times) {
        double rest = (*times)[types];
        for (size_t type = 0; type < types; type++)
            rest -= (*times)[type];
        for (size_t type = 0; type < types; type++)
            if (residency->by_type.items[type] == NO_INDEX)
                (*times)[type] = MAX(rest, 0);
    }
    return resident;
}

// `time`, or `known` where the two differ by no more than the clocks do.
static double snap_to(double time, double known)
{
    return time - known < timing_slack_ns + timing_slack_share * time ? known : time;
}

// Many kernels cut an event's enabled time short if it is off the PMU when its task exits, and a pinned
// event's stops when it loses its counter. So where other counters covered just the same span, their time
// stands.
static uint64_t true_enabled_time(const struct plan *plan, const struct clocks *clocks,
                                  const struct group *group, pid_t task, const double *by_type,
                                  struct reading reading)
{
    const bool is_pinned = plan->counters.items[group->counters.items[0]].encoding.attr.pinned;
    double longest = clocks->longest_enabled;
    if ((size_t)task < clocks->longest_by_task.count)
        longest = clocks->longest_by_task.items[task];
    if (by_type && (is_pinned || clocks->cover_one_span))
        longest = by_type[plan->core_types.count];
    if (reading.enabled)
        longest = snap_to(longest, (double)reading.enabled);
    return MAX(reading.enabled, (uint64_t)longest);
}

// The time in which the counter could have run.
static double eligible_time(const struct plan *plan, const struct clocks *clocks, const struct group *group,
                            pid_t task, struct reading *reading)
{
    if (group->kind != PMU_CORE || group->is_confined)
        return (double)reading->enabled;
    const size_t index = map_find(&clocks->resident.tasks, &task, sizeof task),
                 types = plan->core_types.count;
    const double *by_type = index == NO_INDEX ? NULL : clocks->resident.times.items[index];
    reading->enabled = true_enabled_time(plan, clocks, group, task, by_type, *reading);
    const double whole = (double)reading->enabled, running = (double)reading->running;
    for (size_t type = 0; by_type && by_type[types] > 0 && type < types; type++) {
        if (plan->core_types.items[type] != group->pmu)
            continue;
        const double here = whole * by_type[type] / by_type[types];
        if (running > 0)
            return snap_to(here, running);
        // A counter that never ran was elsewhere if the task's time here is too small a part to be sure of.
        const bool was_elsewhere = here < whole / 2 && snap_to(whole, whole - here) < whole;
        return was_elsewhere ? 0 : here;
    }
    return whole;
}

// Every counter that is divided has the same tasks, in rising order.
static void note_times_of_tasks(struct arena *arena, const struct counter_readings *readings,
                                double_vec *longest)
{
    for (size_t i = 0; i < readings->count; i++) {
        if (!longest->items) {
            longest->count = (size_t)readings->places[readings->count - 1].task + 1;
            longest->items = arena_array(arena, double, longest->count);
        }
        double *time = &longest->items[readings->places[i].task];
        *time = MAX(*time, (double)readings->values[i].enabled);
    }
}

static struct clocks clocks_make(struct arena *arena, const struct plan *plan, size_t pass, bool is_whole_run,
                                 const struct counter_readings *readings)
{
    struct clocks clocks = {.cover_one_span = is_whole_run && plan->target->kind == TARGET_COMMAND};
    if (plan->residency)
        clocks.resident = residency_times_make(arena, &plan->residency[pass], readings);
    for (size_t i = 0; clocks.cover_one_span && i < plan->counters.count; i++) {
        const struct group *group = &plan->groups.items[plan->counters.items[i].group];
        if (readings[i].is_divided)
            note_times_of_tasks(arena, &readings[i], &clocks.longest_by_task);
        else if (group->kind == PMU_CORE && group->pass == pass && readings[i].count)
            clocks.longest_enabled = MAX(clocks.longest_enabled, (double)readings[i].values[0].enabled);
    }
    return clocks;
}

static void add_reading(struct total *total, struct reading reading, double eligible, bool scale)
{
    const double running = (double)reading.running;
    // No counter reaches 2^63, and a sensor may read below zero.
    total->value += (double)(int64_t)reading.value *
                    (scale && running > 0 && running < eligible ? eligible / running : 1);
    total->enabled += MAX(eligible, running);
    total->running += running;
    total->unseen += running > 0 ? 0 : eligible;
    total->elsewhere |= reading.enabled > 0 && eligible == 0;
    total->places++;
}

static void finish_total(struct total *total, enum status opened, bool scale)
{
    total->elsewhere &= total->enabled == 0;
    total->status = opened;
    if (opened != STATUS_COUNTED || (total->running >= total->enabled && !total->elsewhere))
        return;
    total->status = total->running > 0 ? STATUS_SCALED : STATUS_NOT_COUNTED;
    if (scale && total->running > 0)
        total->value *= total->enabled / (total->enabled - total->unseen);
}

// An event with cpu= is enabled wherever its task runs, but could count only while that was on this CPU.
static struct reading on_its_cpu(const struct counter_readings *all, const struct group *group,
                                 struct place place, size_t likely, struct reading reading)
{
    if (group->kind == PMU_SOFTWARE) {
        reading.enabled = reading.running;
        return reading;
    }
    const struct counter_readings *timer = &all[group->cpu_timer];
    for (size_t step = 0; step < timer->count; step++) {
        const size_t i = (likely + step) % timer->count;
        if (timer->places[i].task == place.task && timer->places[i].cpu == place.cpu) {
            reading.enabled = timer->values[i].running;
            break;
        }
    }
    if (reading.running)
        reading.enabled = (uint64_t)snap_to((double)reading.enabled, (double)reading.running);
    return reading;
}

// By task, what could not be divided is the total's alone.
static size_t unit_of(const struct units *units, const struct counter *counter,
                      const struct counter_readings *readings, size_t place)
{
    const bool has_places =
        units->aggregation.mode == AGGREGATE_TASK ? readings->is_divided : counter->source == SOURCE_KERNEL;
    if (has_places)
        return units_find(units, readings->places[place]);
    return counter->source != SOURCE_KERNEL || text_equal(units->list.items[0].id, ROW_ALL) ? 0 : NO_INDEX;
}

// Where there is a total, it alone tells of a counter that has no value at all.
static enum status status_in(const struct units *units, size_t unit, const struct counter_readings *readings)
{
    if (readings->has_no_total && (!readings->is_divided || text_equal(units->list.items[unit].id, ROW_ALL)))
        return STATUS_NOT_COUNTED;
    if (readings->is_divided)
        return units->list.items[unit].is_unknown ? STATUS_NOT_COUNTED : readings->status;
    return units->aggregation.has_total && unit ? STATUS_COUNTED : readings->status;
}

static void tally_counter(struct tally *tally, size_t index, const struct counter_readings *all,
                          const struct clocks *clocks)
{
    const struct counter_readings *readings = &all[index];
    const struct plan *plan = tally->plan;
    const struct units *units = tally->units;
    const struct counter *counter = &plan->counters.items[index];
    const struct event *event = plan_event_of(plan, counter);
    const bool scale = !units->aggregation.no_scale;
    const bool by_core = event && event->per_core && units->aggregation.mode == AGGREGATE_CPU;
    for (size_t i = 0; i < readings->count; i++) {
        const struct group *group = &plan->groups.items[counter->group];
        struct reading reading = readings->values[i];
        if (group->is_confined)
            reading = on_its_cpu(all, group, readings->places[i], i, reading);
        const double eligible = eligible_time(plan, clocks, group, readings->places[i].task, &reading);
        const size_t first = unit_of(units, counter, readings, i);
        if (first && readings->is_divided && units->aggregation.has_total)
            add_reading(tally_at(tally, 0, index), reading, eligible, scale);
        for (size_t unit = first; unit < units->list.count;) {
            add_reading(tally_at(tally, unit, index), reading, eligible, scale);
            if (source_is_shared(counter->source))
                unit++;
            else if (by_core)
                unit = units->list.items[unit].next_sibling;
            if (unit == first)
                break;
        }
    }
    for (size_t unit = 0; unit < units->list.count; unit++)
        finish_total(tally_at(tally, unit, index), status_in(units, unit, readings), scale);
    tally->contexts[index] = readings->context;
}

struct tally tally_make(struct arena *arena, const struct plan *plan, const struct units *units,
                        const struct counter_readings *readings, bool is_whole_run)
{
    struct tally tally = {.plan = plan,
                          .units = units,
                          .totals =
                              arena_array(arena, struct total, units->list.count * plan->counters.count),
                          .contexts = arena_array(arena, unsigned, plan->counters.count),
                          .readings = readings};
    struct clocks *clocks = arena_array(arena, struct clocks, plan->pass_count);
    for (size_t pass = 0; pass < plan->pass_count; pass++)
        clocks[pass] = clocks_make(arena, plan, pass, is_whole_run, readings);
    for (size_t i = 0; i < plan->counters.count; i++)
        tally_counter(&tally, i, readings, &clocks[plan->groups.items[plan->counters.items[i].group].pass]);
    return tally;
}

void tally_add_to_mean(struct arena *arena, struct tally *mean, size_t runs, const struct tally *run)
{
    const size_t count = run->units->list.count * run->plan->counters.count;
    if (!runs) {
        *mean = (struct tally){
            .plan = run->plan,
            .units = run->units,
            .totals = arena_copy(arena, run->totals, count, sizeof *run->totals),
            .contexts = arena_copy(arena, run->contexts, run->plan->counters.count, sizeof *run->contexts)};
        return;
    }
    // One run's count of user space alone makes the mean no count of everything.
    for (size_t i = 0; i < run->plan->counters.count; i++) {
        if (mean->contexts[i] == run->contexts[i])
            continue;
        for (size_t unit = 0; unit < run->units->list.count; unit++)
            *tally_at(mean, unit, i) = (struct total){.status = STATUS_NOT_COUNTED};
    }
    const double weight = 1 / (double)(runs + 1);
    for (size_t i = 0; i < count; i++) {
        struct total *total = &mean->totals[i];
        const struct total *added = &run->totals[i];
        total->value += (added->value - total->value) * weight;
        total->enabled += (added->enabled - total->enabled) * weight;
        total->running += (added->running - total->running) * weight;
        // A run spent on other core types adds a true zero.
        if (total->elsewhere)
            total->status = added->status;
        else if (!added->elsewhere)
            total->status = status_worse(total->status, added->status);
        total->elsewhere &= added->elsewhere;
    }
}

// NAN if nothing was open there.
static double time_on(const struct tally *tally, const struct pmu *core_type)
{
    const struct plan *plan = tally->plan;
    double longest = NAN;
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct total *total = tally_at(tally, 0, i);
        if (plan->counters.items[i].encoding.pmu != core_type || !total->places)
            continue;
        if (isnan(longest) || total->enabled > longest)
            longest = total->enabled;
    }
    return longest;
}

bool tally_is_marginal(const struct tally *tally, const struct pmu *core_type)
{
    if (tally->units->aggregation.mode != AGGREGATE_ALL || tally->plan->target->kind == TARGET_CPUS)
        return false;
    double total = 0;
    vec_each (type, &tally->plan->core_types) {
        const double time = time_on(tally, *type);
        total += isnan(time) ? 0 : time;
    }
    return time_on(tally, core_type) < total / 100;
}

bool tally_has_metric_of_busy_type(const struct tally *tally)
{
    vec_each (type, &tally->plan->core_types) {
        if (tally_is_marginal(tally, *type))
            continue;
        vec_each (metric, tally->plan->metrics)
            if (!metric->definition->absence && text_equal((*type)->name, metric->definition->core_type))
                return true;
    }
    return false;
}

static const char *why_no_turn(const struct group *group, struct machine *machine)
{
    if (group->kind == PMU_CORE && machine_has_nmi_watchdog(machine))
        return "the NMI watchdog holds a counter (sudo sysctl kernel.nmi_watchdog=0), or the run was too "
               "short";
    if (group->typed && group->counters.count > 1)
        return "it has more events than there are free counters, or the run was too short";
    return "the run was too short to take turns, or others hold the counters";
}

static void explain_group(const struct tally *tally, const struct group *group, struct machine *machine,
                          struct notes *notes)
{
    const struct plan *plan = tally->plan;
    struct total idle = {0};
    bool is_one_of_several = false, has_row = false;
    const bool operands_give_way = tally_has_metric_of_busy_type(tally);
    vec_each (counter, &group->counters) {
        const struct event *event = plan_event_of(plan, &plan->counters.items[*counter]);
        struct total member = {0};
        is_one_of_several |= event && event->encodings.count > 1;
        has_row |=
            event && origin_has_row(event->origin) && !(event->origin == ORIGIN_METRIC && operands_give_way);
        for (size_t unit = 0; unit < tally->units->list.count; unit++) {
            member.enabled += tally_at(tally, unit, *counter)->enabled;
            member.running += tally_at(tally, unit, *counter)->running;
            member.elsewhere |= tally_at(tally, unit, *counter)->elsewhere;
        }
        if (member.running == 0 && (member.enabled > 0 || member.elsewhere))
            idle = member;
    }
    struct arena scratch = {0};
    if (idle.enabled > 0)
        notes_add(notes, "Not counted: %s. It was opened but never got a turn on the PMU: %s. %s.",
                  plan_group_name(&scratch, plan, group), why_no_turn(group, machine),
                  group->typed && group->counters.count > 1
                      ? "Split it, or add :W to let xstat do so"
                      : "--no-multiplex gives each event a run of its own");
    else if (idle.elsewhere && !is_one_of_several && (has_row || !tally_is_marginal(tally, group->pmu)))
        notes_add(notes, "Not counted: %s. The task never ran on its CPUs (%s).",
                  plan_group_name(&scratch, plan, group), cpuset_format(&scratch, &group->pmu->cpus));
    arena_free(&scratch);
}

void tally_explain(const struct tally *tally, struct machine *machine, struct notes *notes)
{
    enum { EXPLAINED_MAX = 3 };
    const size_t before = notes->lines.count;
    vec_each (group, &tally->plan->groups)
        if (group->pmu && notes->lines.count < before + EXPLAINED_MAX)
            explain_group(tally, group, machine, notes);
}
