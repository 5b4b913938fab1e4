// --no-multiplex: spreads the groups over as few runs of the command as the counters allow.
#include <linux/perf_event.h>

#include "sched/planner.h"

// Earlier passes are full by then, and trying them all would take quadratic time.
enum { PASSES_TRIED = 8, DEBUG_REGISTERS = 4 };

struct cluster {
    index_vec groups;
    size_t size; // in counters
    size_t position;
};

struct packer {
    struct planner *planner;
    struct plan *plan;
    VEC(index_vec) passes; // the groups in each
};

static bool is_breakpoint(const struct counter *counter)
{
    return counter->encoding.attr.type == PERF_TYPE_BREAKPOINT;
}

static bool needs_hardware(const struct plan *plan, const struct group *group)
{
    return group->pmu || is_breakpoint(&plan->counters.items[group->counters.items[0]]);
}

static bool pass_accepts(const struct packer *packer, const index_vec *pass, const index_vec *groups)
{
    struct arena scratch = {0};
    bool fits = true;
    vec_each (added, groups) {
        const struct pmu *pmu = packer->plan->groups.items[*added].pmu;
        const index_vec *const lists[] = {pass, groups};
        index_vec counters = {0};
        size_t breakpoints = 0;
        for (size_t i = 0; i < LENGTH(lists); i++) {
            vec_each (other, lists[i]) {
                vec_each (counter, &packer->plan->groups.items[*other].counters) {
                    breakpoints += is_breakpoint(&packer->plan->counters.items[*counter]);
                    if (pmu && packer->plan->groups.items[*other].pmu == pmu)
                        vec_push(&scratch, &counters, *counter);
                }
            }
        }
        fits = breakpoints <= DEBUG_REGISTERS && planner_fits(packer->planner, &counters);
        if (!fits)
            break;
    }
    arena_free(&scratch);
    return fits;
}

static void place(struct packer *packer, const index_vec *groups)
{
    size_t pass = packer->passes.count > PASSES_TRIED ? packer->passes.count - PASSES_TRIED : 0;
    while (pass < packer->passes.count && !pass_accepts(packer, &packer->passes.items[pass], groups))
        pass++;
    if (pass == packer->passes.count)
        vec_push(packer->planner->arena, &packer->passes, {0});
    vec_each (group, groups) {
        packer->plan->groups.items[*group].pass = pass;
        vec_push(packer->planner->arena, &packer->passes.items[pass], *group);
    }
}

static size_t root_of(size_t *parents, size_t group)
{
    while (parents[group] != group) {
        parents[group] = parents[parents[group]];
        group = parents[group];
    }
    return group;
}

// A union-find forest, in which groups that serve one metric share a root.
static size_t *tie_groups(const struct planner *planner)
{
    const struct plan *plan = planner->plan;
    size_t *parents = arena_array(planner->arena, size_t, plan->groups.count);
    for (size_t i = 0; i < plan->groups.count; i++)
        parents[i] = i;
    for (size_t m = 0; m < plan->metrics->count; m++) {
        size_t first = NO_INDEX;
        for (size_t i = 0; i < plan->metrics->items[m].program->operands.count; i++) {
            vec_each (counter, &plan->operand_counters[m][i]) {
                const size_t group = plan->counters.items[*counter].group;
                if (!needs_hardware(plan, &plan->groups.items[group]))
                    continue;
                if (first == NO_INDEX)
                    first = group;
                parents[root_of(parents, group)] = root_of(parents, first);
            }
        }
    }
    return parents;
}

static int larger_first(const void *left, const void *right)
{
    const struct cluster *a = left, *b = right;
    return a->size != b->size ? ORDER(b->size, a->size) : ORDER(a->position, b->position);
}

static void pack(struct packer *packer)
{
    const struct plan *plan = packer->plan;
    struct arena *arena = packer->planner->arena;
    size_t *parents = tie_groups(packer->planner);
    struct cluster *clusters = arena_array(arena, struct cluster, plan->groups.count);
    for (size_t i = 0; i < plan->groups.count; i++) {
        if (!needs_hardware(plan, &plan->groups.items[i]))
            continue;
        struct cluster *cluster = &clusters[root_of(parents, i)];
        vec_push(arena, &cluster->groups, i);
        cluster->size += plan->groups.items[i].counters.count;
        cluster->position = i;
    }
    qsort(clusters, plan->groups.count, sizeof *clusters, larger_first);
    for (const struct cluster *cluster = clusters; cluster < clusters + plan->groups.count && cluster->size;
         cluster++) {
        if (cluster->groups.count == 1 || pass_accepts(packer, &(index_vec){0}, &cluster->groups))
            place(packer, &cluster->groups);
        else
            vec_each (group, &cluster->groups)
                place(packer, &(index_vec){.items = group, .count = 1});
    }
}

static size_t pass_of(const struct plan *plan, size_t counter)
{
    return plan->groups.items[plan->counters.items[counter].group].pass;
}

static size_t copy_into_pass(struct planner *planner, struct map *copies, size_t counter, size_t pass)
{
    const size_t key[] = {counter, pass};
    const size_t copy = map_intern(planner->arena, copies, key, sizeof key, planner->plan->counters.count);
    if (copy == planner->plan->counters.count) {
        const size_t group = planner_add_group(planner, "counted again, for a metric of this pass");
        planner_join(planner, group, planner_add_counter(planner, planner->plan->counters.items[counter]));
        planner->plan->groups.items[group].pass = pass;
    }
    return copy;
}

// Clocks and software events cost no counter, so each metric takes them from its own pass.
static void repeat_free_operands(struct planner *planner, struct map *copies, size_t metric)
{
    const struct plan *plan = planner->plan;
    const size_t count = plan->metrics->items[metric].program->operands.count;
    size_t pass = 0;
    for (size_t i = 0; i < count; i++)
        vec_each (counter, &plan->operand_counters[metric][i])
            if (!pass)
                pass = pass_of(plan, *counter);
    for (size_t i = 0; i < count; i++) {
        vec_each (counter, &plan->operand_counters[metric][i]) {
            const struct counter *operand = &plan->counters.items[*counter];
            if (pass_of(plan, *counter) != pass && operand->encoding.kind == PMU_SOFTWARE &&
                !is_breakpoint(operand))
                *counter = copy_into_pass(planner, copies, *counter, pass);
        }
    }
}

void passes_assign(struct planner *planner)
{
    struct packer packer = {.planner = planner, .plan = planner->plan};
    for (size_t i = 0; i < packer.plan->groups.count; i++)
        planner_split_if_weak(planner, i);
    pack(&packer);
    packer.plan->pass_count = packer.passes.count ? packer.passes.count : 1;
    struct map copies = {0};
    for (size_t i = 0; i < packer.plan->metrics->count; i++)
        repeat_free_operands(planner, &copies, i);
}
