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

// A row that names no parent may belong to any.
static const struct row *largest_child(const struct result *result, const struct row *parent)
{
    const struct row *largest = NULL;
    vec_each (row, &result->rows)
        if (is_loss(row, parent->traits.topdown_level + 1) && in_same_breakdown(&row->key, &parent->key) &&
            (!row->display.parent || text_equal(row->display.parent, parent->key.name)) &&
            (!largest || row->value > largest->value))
            largest = row;
    return largest;
}

// Follows the largest loss down the tree, for as long as it is not under its threshold.
static const char *path_below(struct arena *arena, const struct result *result, const struct row *row)
{
    const char *path = "";
    while ((row = largest_child(result, row)) && row->display.alarm != ALARM_GOOD)
        path = arena_printf(arena, "%s; at level %u it is %s, with %.1f%%", path, row->traits.topdown_level,
                            row->key.name, row->value);
    return path;
}

void bottleneck_note(const struct result *result, struct notes *notes)
{
    if (result->division != BY_NOTHING)
        return;
    vec_each (row, &result->rows) {
        if (!is_loss(row, 1) || row->display.is_marginal || largest_loss(result, row, 1) != row)
            continue;
        const char *detail = path_below(notes->arena, result, row);
        notes_add(notes, "The bottleneck is %s, with %.1f%% of the slots%s.",
                  row_label(notes->arena, &row->key), row->value, detail);
    }
}
