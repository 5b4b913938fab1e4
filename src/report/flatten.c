#include "report/flatten.h"

#include <math.h>

#include "base/text.h"
#include "report/findings.h"

static void add_change(struct arena *arena, row_vec *rows, const struct row *row, const char *suffix,
                       double percent)
{
    struct row change = *row;
    change.kind = ROW_METRIC;
    change.name = arena_printf(arena, "%s.%s", row->name, suffix);
    change.unit = "%";
    change.value = isfinite(percent) ? percent : NAN;
    change.status = isfinite(percent) ? row->status : STATUS_NOT_COUNTED;
    change.noise_percent = NAN;
    change.samples = (double_vec){0};
    vec_push(arena, rows, change);
}

struct result flatten_comparison(struct arena *arena, const struct comparison *comparison, bool with_changes)
{
    const struct side *last = vec_last(&comparison->sides);
    struct result flat = *last->result;
    const string_vec notes = comparison_notes(arena, comparison);
    flat.notes = arena_copy(arena, &notes, 1, sizeof notes);
    flat.rows = (row_vec){0};
    if (comparison->paired) {
        flat.command = (string_vec){0};
        vec_each (side, &comparison->sides)
            vec_push(arena, &flat.command, side->name);
    }
    for (size_t side = comparison->paired ? 0 : comparison->sides.count - 1; side < comparison->sides.count;
         side++) {
        const char *command = comparison->sides.items[side].name;
        vec_each (figure, &comparison->figures) {
            const struct measure *measure = &figure->sides[side];
            if (!measure->row)
                continue;
            struct row row = *measure->row;
            if (comparison->paired)
                row.scope =
                    text_equal(row.scope, "all") ? command : arena_printf(arena, "%s/%s", command, row.scope);
            vec_push(arena, &flat.rows, row);
            if (!with_changes || !side || measure->obstacle)
                continue;
            add_change(arena, &flat.rows, &row, "change", measure->change.centre);
            add_change(arena, &flat.rows, &row, "change_low", measure->change.low);
            add_change(arena, &flat.rows, &row, "change_high", measure->change.high);
        }
    }
    return flat;
}
