// The top-down tree, as the text layout shows it. Every node is measured and stored; this only chooses what
// people see first.
#pragma once

#include "result/result.h"

struct topdown_tree {
    row_vec rows;  // all that is shown, with each node followed by its children
    size_t closed; // how many nodes are left out
};

// A branch is closed if its node is known to be under its threshold, unless `opens_all` is set.
struct topdown_tree topdown_tree_of(struct arena *arena, const row_vec *rows, bool opens_all);

// Whether it has too many levels to be read as one row of a grid.
bool topdown_is_deep(const row_vec *rows);
