// The stored form of a suite: one JSON document that holds a whole result for each benchmark, under its name.
#pragma once

#include "base/map.h"
#include "result/stored.h"

struct stored_failure {
    const char *name, *reason; // the reason may be NULL
};

struct stored_suite {
    const char *name; // the suite's file; NULL if the document is one result, which `results` then holds
    result_vec results;
    struct map places;                   // a benchmark's name, to its index
    VEC(struct stored_failure) failures; // the document of a verdict lists those too
    struct map failed;
};

// The whole document, of either kind.
void stored_suite_write(FILE *out, const struct stored_suite *suite);

// Starts the document. The caller may add members, and ends it with stored_suite_end.
void stored_suite_begin(struct json_writer *writer, const char *name);
void stored_suite_end(struct json_writer *writer, const struct stored_suite *suite);

bool stored_suite_from_json(struct arena *arena, const json_t *document, struct stored_suite *suite,
                            struct error *error);
bool stored_suite_load(struct arena *arena, const char *path, struct stored_suite *suite,
                       struct error *error);

bool stored_suite_has_failed(const struct stored_suite *suite, const char *name);

// NULL if it has no result of that name.
const struct result *stored_suite_find(const struct stored_suite *suite, const char *name);
