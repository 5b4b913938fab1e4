#include "tally/bottleneck.h"

#include <string.h>

#include "base/text.h"

static bool is_loss(const struct row *row, const char *level)
{
    return row->kind == ROW_METRIC && row->definition->groups && strstr(row->definition->groups, level) &&
           text_equal(row->unit, "%") && status_has_value(row->status) && !strstr(row->name, "retiring") &&
           !strstr(row->name, "_operations");
}

static const struct row *largest_loss(const struct result *result, const struct row *peer, const char *level)
{
    const struct row *largest = NULL;
    vec_each (row, &result->rows)
        if (is_loss(row, level) && text_equal(row->scope, peer->scope) &&
            text_equal(row->context, peer->context) && text_equal(row->cgroup, peer->cgroup) &&
            (!largest || row->value > largest->value))
            largest = row;
    return largest;
}

void bottleneck_note(const struct result *result, struct notes *notes)
{
    if (result->aggregation.mode != AGGREGATE_ALL)
        return;
    vec_each (row, &result->rows) {
        if (!is_loss(row, "TopdownL1") || largest_loss(result, row, "TopdownL1") != row)
            continue;
        const struct row *detail = largest_loss(result, row, "TopdownL2");
        notes_add(notes, "The bottleneck is %s, with %.1f%% of the slots%s.", row_label(notes->arena, row),
                  row->value,
                  detail ? arena_printf(notes->arena, "; at level 2 it is %s, with %.1f%%", detail->name,
                                        detail->value)
                         : "");
    }
}
