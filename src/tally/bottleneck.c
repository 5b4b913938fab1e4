#include "tally/bottleneck.h"

#include "base/text.h"
#include "tally/shares.h"

// Bad speculation, the frontend and the backend.
enum { LEVEL_1_LOSSES = 3 };

static bool is_loss(const struct row *row, unsigned level)
{
    return row->traits.is_lost_slots && row->traits.topdown_level == level && status_has_value(row->status);
}

static const struct row *largest_loss(const struct result *result, const struct row *peer, unsigned level)
{
    const struct row *largest = NULL;
    vec_each (row, &result->rows)
        if (is_loss(row, level) && shares_have_same_whole(&row->key, &peer->key) &&
            (!largest || row->value > largest->value))
            largest = row;
    return largest;
}

// The largest of only some losses need not be the bottleneck.
static bool knows_every_loss(const struct result *result, const struct row *peer)
{
    size_t known = 0;
    vec_each (row, &result->rows) {
        if (!row->traits.is_lost_slots || row->traits.topdown_level != 1 ||
            !shares_have_same_whole(&row->key, &peer->key))
            continue;
        if (!status_has_value(row->status))
            return false;
        known++;
    }
    return known >= LEVEL_1_LOSSES;
}

static void note_impossible(const struct result *result, struct notes *notes)
{
    vec_each (row, &result->rows)
        if (row->display.is_impossible)
            notes_add(
                notes,
                "Some top-down shares have no value: their counts contradict each other, and give a "
                "share outside 0 to 100%%. If the events took turns, a longer or steadier run may help.");
}

static const struct row *largest_child(const struct result *result, const struct row *parent)
{
    const struct row *largest = NULL;
    vec_each (row, &result->rows)
        if (is_loss(row, parent->traits.topdown_level + 1) &&
            shares_have_same_whole(&row->key, &parent->key) && row->display.parent &&
            text_equal(row->display.parent, parent->key.name) && (!largest || row->value > largest->value))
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
    note_impossible(result, notes);
    if (result->division != BY_NOTHING)
        return;
    vec_each (row, &result->rows) {
        if (!is_loss(row, 1) || row->display.is_marginal || largest_loss(result, row, 1) != row ||
            row->origin != ROW_REQUESTED || !knows_every_loss(result, row))
            continue;
        const char *detail = path_below(notes->arena, result, row);
        notes_add(notes, "The bottleneck is %s, with %.1f%% of the slots%s.",
                  row_label(notes->arena, &row->key), row->value, detail);
    }
}
