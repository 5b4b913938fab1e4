// Writes JSON as it goes, so that an interval or a long series costs no tree. The members of the outer levels
// get a line each. Errors stay in the FILE, for the caller to check when it flushes.
#pragma once

#include <stdio.h>

#include "base/arena.h"

struct json_writer {
    FILE *out;
    int broken_levels; // 0 puts it all on one line
    int depth;
    bool has_members;
};

// A string with its quotes, and U+FFFD for each invalid byte. NULL is null.
void json_write_string(FILE *out, const char *text);

// `key` is NULL inside an array, and at the top.
void json_open(struct json_writer *writer, const char *key, char bracket);
void json_close(struct json_writer *writer, char bracket);
void json_put_string(struct json_writer *writer, const char *key, const char *value); // NULL is null
void json_put_number(struct json_writer *writer, const char *key, double value);      // NAN is null
void json_put_lossless(struct json_writer *writer, const char *key, double value);    // not rounded
void json_put_bool(struct json_writer *writer, const char *key, bool value);
void json_put_strings(struct json_writer *writer, const char *key, const string_vec *values);
