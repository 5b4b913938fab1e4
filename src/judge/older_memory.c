#include "judge/older_memory.h"

static const char largest_process[] = "largest_process";

static const struct row *find_peak(const struct comparison *comparison, bool at_once)
{
    vec_each (side, &comparison->sides) {
        const struct row *peak = result_find(side->result, IDENTITY_PEAK_MEMORY);
        if (peak && peak->traits.is_at_once == at_once)
            return peak;
    }
    return NULL;
}

static const struct result *renamed(struct arena *arena, const struct result *result)
{
    struct result *copy = arena_copy(arena, result, 1, sizeof *result);
    copy->rows.items = arena_copy(arena, result->rows.items, result->rows.count, sizeof(struct row));
    copy->rows.capacity = copy->rows.count;
    vec_each (row, &copy->rows) {
        if (row->traits.identity != IDENTITY_PEAK_MEMORY || row->traits.is_at_once)
            continue;
        row->key.name = row->display.perf_name = largest_process;
        row->traits.identity = IDENTITY_OTHER;
    }
    return copy;
}

void older_memory_align(struct arena *arena, struct comparison *comparison)
{
    const struct row *older = find_peak(comparison, false);
    if (!older || !find_peak(comparison, true))
        return;
    limit_vec limits = {0};
    vec_each (limit, &comparison->limits) {
        vec_push(arena, &limits, *limit);
        if (limit->is_relative && limit_covers(limit, older))
            vec_last(&limits)->name = largest_process;
    }
    comparison->limits = limits;
    comparison->sides.items =
        arena_copy(arena, comparison->sides.items, comparison->sides.count, sizeof(struct side));
    comparison->sides.capacity = comparison->sides.count;
    vec_each (side, &comparison->sides)
        side->result = renamed(arena, side->result);
}
