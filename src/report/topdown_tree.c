#include "report/topdown_tree.h"

#include "base/map.h"

struct walk {
    struct arena *arena;
    const row_vec *rows;
    index_vec *children; // by row
    bool opens_all;
    struct topdown_tree tree;
};

// A metric that stands beside an event stays there.
static bool is_node(const struct row *row)
{
    return row->traits.topdown_level && !row->display.follows_event;
}

static const char *key_of(struct arena *arena, const struct row *row, const char *name, unsigned level)
{
    const struct row_key *key = &row->key;
    return arena_printf(arena, "%u\n%s\n%s\n%s\n%s", level, name, key->scope, key->context,
                        key->cgroup ? key->cgroup : "");
}

// Returns the rows that have no parent. A parent is one level up, so no stored result can make a cycle.
static index_vec link_rows(struct walk *walk)
{
    struct arena *arena = walk->arena;
    struct map nodes = {0};
    index_vec roots = {0};
    for (size_t i = 0; i < walk->rows->count; i++) {
        const struct row *row = &walk->rows->items[i];
        if (is_node(row))
            map_intern_string(arena, &nodes, key_of(arena, row, row->key.name, row->traits.topdown_level), i);
    }
    for (size_t i = 0; i < walk->rows->count; i++) {
        const struct row *row = &walk->rows->items[i];
        const unsigned level = row->traits.topdown_level;
        size_t parent = NO_INDEX;
        if (is_node(row) && row->display.parent && level <= TOPDOWN_LEVEL_MAX)
            parent = map_find_string(&nodes, key_of(arena, row, row->display.parent, level - 1));
        index_vec *siblings = parent == NO_INDEX ? &roots : &walk->children[parent];
        vec_push(arena, siblings, i);
    }
    return roots;
}

static void visit(struct walk *walk, const index_vec *siblings, bool is_shown)
{
    vec_each (index, siblings) {
        const struct row *row = &walk->rows->items[*index];
        if (is_shown)
            vec_push(walk->arena, &walk->tree.rows, *row);
        else
            walk->tree.closed++;
        visit(walk, &walk->children[*index],
              is_shown && (walk->opens_all || row->display.alarm != ALARM_GOOD));
    }
}

struct topdown_tree topdown_tree_of(struct arena *arena, const row_vec *rows, bool opens_all)
{
    struct walk walk = {.arena = arena,
                        .rows = rows,
                        .children = arena_array(arena, index_vec, rows->count),
                        .opens_all = opens_all};
    const index_vec roots = link_rows(&walk);
    visit(&walk, &roots, true);
    return walk.tree;
}

bool topdown_is_deep(const row_vec *rows)
{
    vec_each (row, rows)
        if (row->traits.topdown_level > 2)
            return true;
    return false;
}
