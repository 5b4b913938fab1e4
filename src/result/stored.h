// Reads a result that --save or --format=json wrote.
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "result/result.h"

enum { STORED_VERSION = 1 };

bool stored_load(struct arena *arena, const char *path, struct result *result, struct error *error);
bool stored_from_json(struct arena *arena, const json_t *document, struct result *result,
                      struct error *error);
