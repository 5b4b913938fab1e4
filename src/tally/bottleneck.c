#include "tally/bottleneck.h"

#include "base/text.h"

static bool is_loss(const struct row *row, unsigned level)
{
    return row->traits.is_lost_slots && row->traits.topdown_level == level && status_has_value(row->status);
}

static bool in_same_breakdown(const struct row_key *a, const struct row_key *b)
{
    return text_equal(a->scope, b->scope) && text_equal(a->context, b->context) &&
           text_equal(a->cgroup, b->cgroup);
}

static const struct row *largest_loss(const struct result *result, const struct row *peer, unsigned level)
{
    const struct row *largest = NULL;
    vec_each (row, &result->rows)
        if (is_loss(row, level) && in_same_breakdown(&row->key, &peer->key) &&
            (!largest || row->value > largest->value))
            largest = row;
    return largest;
}

void bottleneck_note(const struct result *result, struct notes *notes)
{
    if (result->division != BY_NOTHING)
        return;
    vec_each (row, &result->rows) {
        if (!is_loss(row, 1) || row->display.is_marginal || largest_loss(result, row, 1) != row)
            continue;
        const struct row *deeper = largest_loss(result, row, 2);
        const char *detail = "";
        if (deeper)
            detail = arena_printf(notes->arena, "; at level 2 it is %s, with %.1f%%", deeper->key.name,
                                  deeper->value);
        notes_add(notes, "The bottleneck is %s, with %.1f%% of the slots%s.",
                  row_label(notes->arena, &row->key), row->value, detail);
    }
}
