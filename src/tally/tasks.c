#include "tally/tasks.h"

#include "base/text.h"

// In a place, task 0 is the whole, the shares follow, and the rest comes last.
static size_t place_count(const struct breakdown *breakdown)
{
    return 1 + breakdown->shares.count + (breakdown->rest != NULL);
}

static const struct reading *cells_at(const struct breakdown *breakdown, size_t task)
{
    if (task > breakdown->shares.count)
        return breakdown->rest;
    const struct share *share = &breakdown->shares.items[task - 1];
    return share->is_unknown ? NULL : share->cells;
}

static void divide_counter(struct arena *arena, const struct breakdown *breakdown, size_t counter,
                           struct counter_readings *readings)
{
    index_vec columns = {0};
    for (size_t i = 0; i < breakdown->columns.count; i++)
        if (breakdown->columns.items[i].counter == counter)
            vec_push(arena, &columns, i);
    if (!columns.count || !status_has_value(readings->status))
        return;
    struct place *places = arena_array(arena, struct place, columns.count * place_count(breakdown));
    readings->values = arena_array(arena, struct reading, columns.count * place_count(breakdown));
    readings->places = places;
    readings->is_divided = true;
    readings->count = 0;
    for (size_t task = 1; task < place_count(breakdown); task++) {
        const struct reading *cells = cells_at(breakdown, task);
        for (size_t i = 0; cells && i < columns.count; i++) {
            places[readings->count] =
                (struct place){(pid_t)task, breakdown->columns.items[columns.items[i]].cpu};
            readings->values[readings->count++] = cells[columns.items[i]];
        }
    }
}

static struct units *units_new(struct arena *arena, struct aggregation aggregation,
                               const struct breakdown *breakdown)
{
    struct units *units = arena_new(arena, struct units);
    units->aggregation = aggregation;
    units->may_lack_tasks = breakdown->may_lack_tasks;
    units->of_task = arena_array(arena, size_t, place_count(breakdown));
    if (aggregation.has_total)
        vec_push(arena, &units->list, {.id = ROW_ALL, .tasks = (double)breakdown->shares.count});
    return units;
}

// Even without tasks or a total, some unit must hold the times.
static const struct units *finish_units(struct arena *arena, struct units *units,
                                        const struct breakdown *breakdown)
{
    if (breakdown->rest) {
        size_t unknown = 0;
        vec_each (share, &breakdown->shares)
            unknown += share->is_unknown;
        units->of_task[place_count(breakdown) - 1] = units->list.count;
        vec_push(arena, &units->list, {.id = ROW_UNATTRIBUTED, .tasks = (double)unknown});
    }
    if (!units->list.count)
        vec_push(arena, &units->list, {.id = ROW_ALL});
    return units;
}

// The kernel gives a process's id to another once it has gone, which may be a second of the same name.
static const char *unique_id(struct arena *arena, struct map *taken, const struct share *share)
{
    const char *id = arena_printf(arena, "%s-%d", share->name, share->id), *unique = id;
    for (size_t number = 2; map_find_string(taken, unique) != NO_INDEX; number++)
        unique = arena_printf(arena, "%s#%zu", id, number);
    map_intern_string(arena, taken, unique, 0);
    return unique;
}

static const struct units *units_of_shares(struct arena *arena, struct aggregation aggregation,
                                           const struct breakdown *breakdown)
{
    struct units *units = units_new(arena, aggregation, breakdown);
    struct map taken = {0};
    for (size_t i = 0; i < breakdown->shares.count; i++) {
        const struct share *share = &breakdown->shares.items[i];
        units->of_task[i + 1] = units->list.count;
        vec_push(arena, &units->list,
                 {.id = unique_id(arena, &taken, share),
                  .tasks = 1,
                  .is_unknown = share->is_unknown || share->has_escaped});
    }
    return finish_units(arena, units, breakdown);
}

// A program must not pass for the total, or for the rest.
static const char *program_id(struct arena *arena, const char *name)
{
    if (*name && !text_equal(name, ROW_ALL) && !text_equal(name, ROW_UNATTRIBUTED))
        return name;
    return arena_printf(arena, "'%s'", name);
}

static const struct units *units_of_programs(struct arena *arena, struct aggregation aggregation,
                                             const struct breakdown *breakdown)
{
    struct units *units = units_new(arena, aggregation, breakdown);
    struct map names = {0};
    for (size_t i = 0; i < breakdown->shares.count; i++) {
        const struct share *share = &breakdown->shares.items[i];
        if (share->is_unknown)
            continue;
        const size_t unit = map_intern_string(arena, &names, share->name, units->list.count);
        if (unit >= units->list.count)
            vec_push(arena, &units->list, {.id = program_id(arena, share->name)});
        units->list.items[unit].tasks++;
        units->list.items[unit].is_unknown |= share->has_escaped;
        units->of_task[i + 1] = unit;
    }
    return finish_units(arena, units, breakdown);
}

struct tally tasks_tally(struct arena *arena, const struct plan *plan, struct aggregation aggregation,
                         const struct counter_readings *readings, const struct breakdown *breakdown,
                         bool is_whole_run)
{
    static const struct breakdown none;
    struct counter_readings *divided = arena_copy(arena, readings, plan->counters.count, sizeof *readings);
    breakdown = breakdown ? breakdown : &none;
    for (size_t i = 0; i < plan->counters.count; i++)
        divide_counter(arena, breakdown, i, &divided[i]);
    if (aggregation.only_programs)
        return tally_make(arena, plan, units_of_programs(arena, aggregation, breakdown), divided,
                          is_whole_run);
    struct tally tally =
        tally_make(arena, plan, units_of_shares(arena, aggregation, breakdown), divided, is_whole_run);
    if (aggregation.tasks == TASKS_BY_PROCESS) {
        const struct tally programs =
            tally_make(arena, plan, units_of_programs(arena, aggregation, breakdown), divided, is_whole_run);
        tally.programs = arena_copy(arena, &programs, 1, sizeof programs);
    }
    return tally;
}

static struct units *copy_units(struct arena *arena, const struct units *units)
{
    struct units *copy = arena_new(arena, struct units);
    copy->aggregation = units->aggregation;
    copy->may_lack_tasks = units->may_lack_tasks;
    vec_each (unit, &units->list) {
        vec_push(arena, &copy->list, *unit);
        vec_last(&copy->list)->id = arena_strdup(arena, unit->id);
    }
    return copy;
}

static struct tally copy_tally(struct arena *arena, const struct tally *tally)
{
    const size_t width = tally->plan->counters.count;
    return (struct tally){
        .plan = tally->plan,
        .units = copy_units(arena, tally->units),
        .totals = arena_copy(arena, tally->totals, tally->units->list.count * width, sizeof *tally->totals),
        .contexts = arena_copy(arena, tally->contexts, width, sizeof *tally->contexts)};
}

void tasks_copy(struct arena *arena, struct tally *copy, const struct tally *run)
{
    *copy = copy_tally(arena, run);
    if (!run->programs)
        return;
    const struct tally programs = copy_tally(arena, run->programs);
    copy->programs = arena_copy(arena, &programs, 1, sizeof programs);
}

// What a task that did not run has counted, to judge by what one that did has.
static struct total zero_like(const struct total *own, const struct total *whole, bool has_total)
{
    const bool is_totals_alone = !own->places && own->status == STATUS_COUNTED;
    const bool is_known = !has_total || is_totals_alone || status_has_value(whole->status);
    const enum status status = own->status == STATUS_SIMULATED ? STATUS_SIMULATED : STATUS_COUNTED;
    return (struct total){.places = own->places, .status = is_known ? status : STATUS_NOT_COUNTED};
}

// `tally`'s totals in the order of `units`. Those that it lacks are zeros after the pattern of `other`'s.
static struct total *lay_out(struct arena *arena, const struct tally *tally, const size_t *own_unit,
                             const struct tally *other, const size_t *other_unit, size_t units)
{
    const size_t width = tally->plan->counters.count;
    struct total *totals = arena_array(arena, struct total, units * width);
    for (size_t i = 0; i < units * width; i++) {
        const size_t unit = i / width, counter = i % width;
        if (own_unit[unit] != NO_INDEX)
            totals[i] = *tally_at(tally, own_unit[unit], counter);
        else if (source_is_shared(tally->plan->counters.items[counter].source))
            totals[i] = *tally_at(tally, 0, counter);
        else
            totals[i] = zero_like(tally_at(other, other_unit[unit], counter), tally_at(tally, 0, counter),
                                  tally->units->aggregation.has_total);
    }
    return totals;
}

struct tally tasks_align(struct arena *arena, struct arena *scratch, struct tally *mean, size_t runs,
                         const struct tally *run)
{
    const size_t known = mean->units->list.count, most = known + run->units->list.count;
    struct units *units = (struct units *)mean->units; // tasks_copy made them
    size_t *in_mean = arena_array(scratch, size_t, most), *in_run = arena_array(scratch, size_t, most);
    struct map ids = {0};
    for (size_t i = 0; i < most; i++) {
        in_mean[i] = i < known ? map_intern_string(scratch, &ids, units->list.items[i].id, i) : NO_INDEX;
        in_run[i] = NO_INDEX;
    }
    for (size_t i = 0; i < run->units->list.count; i++) {
        const char *id = run->units->list.items[i].id;
        const size_t unit = map_intern_string(scratch, &ids, id, units->list.count);
        if (unit >= units->list.count)
            vec_push(arena, &units->list, {.id = arena_strdup(arena, id)});
        in_run[unit] = i;
    }
    for (size_t i = 0; i < units->list.count; i++) {
        const double tasks = in_run[i] == NO_INDEX ? 0 : run->units->list.items[in_run[i]].tasks;
        units->list.items[i].tasks += (tasks - units->list.items[i].tasks) / (double)(runs + 1);
    }
    units->may_lack_tasks |= run->units->may_lack_tasks;
    struct tally aligned = *run;
    aligned.units = units;
    aligned.totals = lay_out(scratch, run, in_run, mean, in_mean, units->list.count);
    if (units->list.count > known)
        mean->totals = lay_out(arena, mean, in_mean, run, in_run, units->list.count);
    return aligned;
}
