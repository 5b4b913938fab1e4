// JSON files, read through jansson. A byte order mark is skipped, a repeated key is an error, and each error
// names the file.
#pragma once

#include <jansson.h>

#include "base/error.h"

enum { JSON_FILE_MAX_MIB = 256 };

// Call before any parsing. jansson takes a failed allocation for bad syntax, or drops a part of a token, so
// this makes one end xstat, as an arena's does.
void json_file_set_up(void);

// The document, for the caller to json_decref; NULL on failure. Every number in it is a real.
json_t *json_file_load(const char *path, struct error *error);

// Likewise for a file that xstat has written itself, which has no limit. `name` is for messages.
json_t *json_fd_load(int fd, const char *name, struct error *error);

// An object's string member, or NULL.
const char *json_member_string(const json_t *object, const char *key);
