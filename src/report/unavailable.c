#include "report/unavailable.h"

#include "base/map.h"

struct figure_state {
    size_t last_row;
    bool is_available; // in some scope
};

static bool is_unavailable(const struct row *row)
{
    return row->status == STATUS_NOT_SUPPORTED || row->status == STATUS_DENIED;
}

row_vec unavailable_once(struct arena *arena, const row_vec *rows, bool was_said)
{
    struct map names = {0};
    struct figure_state *states = arena_array(arena, struct figure_state, rows->count);
    size_t *figures = arena_array(arena, size_t, rows->count);
    for (size_t i = 0; i < rows->count; i++) {
        figures[i] = map_intern_string(arena, &names, rows->items[i].display.perf_name, i);
        states[figures[i]].last_row = i;
        states[figures[i]].is_available |= !is_unavailable(&rows->items[i]);
    }
    row_vec kept = {0};
    for (size_t i = 0; i < rows->count; i++) {
        const struct figure_state *state = &states[figures[i]];
        if (!state->is_available && (was_said || i != state->last_row))
            continue;
        vec_push(arena, &kept, rows->items[i]);
        if (!state->is_available && i != figures[i]) {
            vec_last(&kept)->display.perf_id = ROW_ALL;
            vec_last(&kept)->key.cgroup = NULL;
        }
    }
    return kept.count ? kept : *rows;
}
