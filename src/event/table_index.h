// Where each event and metric stands in one JSON table, found in one pass that decodes none of them. The
// file's shape tells whose format it has.
#pragma once

#include "base/error.h"
#include "base/json_view.h"

enum table_format {
    TABLE_ENTRIES,         // the kernel's pmu-events, a team's file, or intel/perfmon's events
    TABLE_PERFMON_METRICS, // see perfmon_metrics.h
    TABLE_ARM,             // see arm_tables.h
};

struct table_item {
    struct json_view name, entry;
    size_t number; // in the file, from 1
};

typedef VEC(struct table_item) table_item_vec;

struct table_index {
    enum table_format format;
    table_item_vec events, metrics; // an entry may be in both
    size_t entry_count;             // with those that are in neither
    json_members others;            // the document's other members
};

// A file's text, which stays for as long as the arena does.
bool table_text_read(struct arena *arena, const char *path, struct json_view *text, struct error *error);

// `path` is for errors.
bool table_index_make(struct arena *arena, const char *path, struct json_view text, struct table_index *index,
                      struct error *error);

// Checks what the index does not: the encoding, the spelling of numbers, repeated keys. It is slow.
bool table_file_validate(const char *path, struct error *error);

// The next item of that name, in any case, after `previous` or from the start; else NULL.
const struct table_item *table_item_find(const table_item_vec *items, const struct table_item *previous,
                                         const char *name);
