#include "report/flatten.h"

#include <math.h>

#include "report/findings.h"
#include "report/history.h"

static void add_change(struct arena *arena, row_vec *rows, const struct row *row, const char *suffix,
                       double percent)
{
    struct row change = *row;
    change.key.kind = ROW_METRIC;
    change.key.name = arena_printf(arena, "%s.%s", row->key.name, suffix);
    change.unit = "%";
    change.value = isfinite(percent) ? percent : NAN;
    change.status = isfinite(percent) ? row->status : STATUS_NOT_COUNTED;
    change.noise_percent = NAN;
    change.samples = (double_vec){0};
    vec_push(arena, rows, change);
}

static void add_side(struct arena *arena, row_vec *rows, const struct comparison *comparison, size_t side,
                     bool with_changes)
{
    const char *command = comparison->sides.items[side].name;
    vec_each (figure, &comparison->figures) {
        const struct measure *measure = &figure->sides[side];
        if (!measure->row)
            continue;
        struct row row = *measure->row;
        if (comparison->paired)
            row.key.scope = row_scope_within(arena, command, row.key.scope);
        vec_push(arena, rows, row);
        if (!with_changes || !side || measure->obstacle)
            continue;
        add_change(arena, rows, &row, "change", measure->change.centre);
        add_change(arena, rows, &row, "change_low", measure->change.low);
        add_change(arena, rows, &row, "change_high", measure->change.high);
    }
}

// With nothing to compare it with, a profile is shown as it is.
static void keep_profile(struct arena *arena, const struct result *result, struct result *flat)
{
    flat->profile = result->profile;
    vec_each (row, &result->rows)
        if (row->key.kind == ROW_FUNCTION)
            vec_push(arena, &flat->rows, *row);
}

struct result flatten_comparison(struct arena *arena, const struct comparison *comparison, bool with_changes)
{
    const struct side *last = vec_last(&comparison->sides);
    struct result flat = *last->result;
    const string_vec notes = comparison_notes(arena, comparison);
    flat.notes = arena_copy(arena, &notes, 1, sizeof notes);
    flat.rows = (row_vec){0};
    flat.profile = NULL;
    flat.time = NAN;
    if (!comparison->paired) {
        add_side(arena, &flat.rows, comparison, comparison->sides.count - 1, with_changes);
        if (with_changes)
            history_add_rows(arena, &flat.rows, comparison);
        if (comparison->sides.count == 1)
            keep_profile(arena, last->result, &flat);
        return flat;
    }
    flat.command = (string_vec){0};
    flat.functions = NULL;
    for (size_t side = 0; side < comparison->sides.count; side++) {
        vec_push(arena, &flat.command, comparison->sides.items[side].name);
        add_side(arena, &flat.rows, comparison, side, with_changes);
    }
    result_divide_by_command(arena, &flat);
    return flat;
}
