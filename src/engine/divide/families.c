#include "engine/divide/families.h"

struct division {
    struct arena *arena;
    struct roster *roster;
    enum period period;
    struct family *families;
    struct breakdown *breakdown;
};

typedef void member_step(const struct division *division, struct family *family, struct task *owner,
                         const struct task_sum *sum);

static void for_each_member(const struct division *division, member_step *step)
{
    vec_each (task, &division->roster->tasks) {
        const struct task_sum *sum = &(*task)->sums[division->period];
        if (sum->is_present)
            step(division, &division->families[(*task)->family], roster_owner(division->roster, *task), sum);
    }
}

static void find_suspect(const struct division *division, struct family *family, struct task *owner,
                         const struct task_sum *sum)
{
    (void)division;
    if (!sum->has_gap && !sum->lacks_start)
        return;
    family->has_several_suspects |= family->suspect && family->suspect != owner;
    family->suspect = owner;
}

static void find_blur(const struct division *division, struct family *family, struct task *owner,
                      const struct task_sum *sum)
{
    family->is_blurred |= sum->is_read_apart && owner != family->suspect &&
                          cells_have_count(sum->cells, division->roster->columns.count);
}

// Whether all that is left is the suspect's.
static bool is_solved(const struct family *family)
{
    return family->suspect && !family->has_several_suspects && !family->is_blurred && !family->has_strangers;
}

static void mark_unknown(const struct division *division, struct family *family, struct task *owner,
                         const struct task_sum *sum)
{
    struct share *share = &division->breakdown->shares.items[owner->share];
    share->is_unknown |= sum->has_gap && !is_solved(family);
    share->lacks_start |= sum->lacks_start && !is_solved(family);
}

static void credit(const struct division *division, const struct task *owner, const struct reading *cells)
{
    const struct share *share = &division->breakdown->shares.items[owner->share];
    if (share->is_unknown)
        breakdown_add_to_rest(division->arena, division->breakdown, cells);
    else
        cells_add(share->cells, cells, division->roster->columns.count);
}

static void credit_known(const struct division *division, struct family *family, struct task *owner,
                         const struct task_sum *sum)
{
    if (sum->has_gap || (is_solved(family) && owner == family->suspect))
        return;
    cells_add(family->debt, sum->cells, division->roster->columns.count);
    credit(division, owner, sum->cells);
}

// Own counters are read after the total, so they may hold what that has only in the next period.
static void pay_debt(const struct family *family, size_t width)
{
    for (size_t i = 0; i < width; i++) {
        const struct reading left = family->left[i];
        cells_subtract(&family->left[i], &family->debt[i], 1);
        cells_subtract(&family->debt[i], &left, 1);
    }
}

// Something may be left even where every member is known: own counters are read after the total, so the rest
// of an earlier period can have come out short.
static void credit_left(const struct division *division, const struct family *family)
{
    const bool has_count = cells_have_count(family->left, division->roster->columns.count);
    if (is_solved(family))
        credit(division, family->suspect, family->left);
    else if (family->suspect || has_count)
        breakdown_add_to_rest(division->arena, division->breakdown, family->left);
}

struct breakdown *families_divide(struct arena *arena, struct roster *roster, enum period period,
                                  struct family *families, size_t count)
{
    const struct division division = {arena, roster, period, families,
                                      roster_begin_breakdown(roster, arena, period)};
    for_each_member(&division, find_suspect);
    for_each_member(&division, find_blur);
    for_each_member(&division, mark_unknown);
    for_each_member(&division, credit_known);
    for (size_t i = 0; i < count; i++) {
        pay_debt(&families[i], roster->columns.count);
        credit_left(&division, &families[i]);
    }
    roster_end_period(roster, period);
    return division.breakdown;
}
