// The functions whose calls a run counts, as the image lists them for the runners.
#pragma once

#include "base/error.h"
#include "engine/translate/image.h"
#include "symbols/symbol.h"

struct site_list {
    uint32_t function_count;
    VEC(struct ordered_site) sites;
    VEC(struct ordered_name) names;
    VEC(char) text;
};

// Empties the list, and keeps its memory.
void site_list_clear(struct site_list *list);

// Adds a function, which gets the number `function_count`.
bool site_list_add(struct arena *arena, struct site_list *list, const struct symbol_site *function,
                   struct error *error);

// After the last: puts the names in order.
void site_list_sort(struct site_list *list);
