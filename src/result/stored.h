// The stored form of a result: the JSON document of --save and --format=json, which --baseline, --diff and
// --report read. docs/output.md describes it. Keys are only ever added, so the version stays 1.
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/json_writer.h"
#include "result/result.h"

enum { STORED_VERSION = 1 };

// Writes into an object that the caller has opened, and may add to.
void stored_write_members(struct json_writer *writer, const struct result *result);

bool stored_check_version(const json_t *document, struct error *error);
bool stored_is_suite(const json_t *document); // see result/stored_suite.h

// Reads a file that holds one document, of any kind.
typedef bool stored_reader(struct arena *arena, const json_t *document, void *into, struct error *error);
bool stored_read_file(struct arena *arena, const char *path, stored_reader *read, void *into,
                      struct error *error);

// Likewise, if that is one result.
bool stored_load(struct arena *arena, const char *path, struct result *result, struct error *error);

// `previous` is the result before this one in the same file, or NULL. Nothing of either is kept.
bool stored_from_json(struct arena *arena, const json_t *document, const struct result *previous,
                      struct result *result, struct error *error);
