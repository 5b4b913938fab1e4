// Comparing, splitting, joining and parsing strings, and suggestions for mistyped names. No argument may be
// NULL unless its function says so. New strings go in the caller's arena.
#pragma once

#include "base/arena.h"

#define WHITESPACE " \t\r\n"

bool text_equal(const char *a, const char *b); // NULL equals only NULL
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
const char *text_basename(const char *path);
const char *text_skip_bom(const char *text);
char *text_lower(struct arena *arena, const char *text);
char *text_trim(struct arena *arena, const char *text, size_t length);

// The trimmed pieces between any of `separators`, empty ones included.
string_vec text_split(struct arena *arena, const char *text, const char *separators);

// Joins at most `limit` items, and says how many more there are.
char *text_join(struct arena *arena, const string_vec *items, const char *separator, size_t limit);

// Words that end with NULL, in one block from malloc: a forked child does not inherit all of an arena.
char **text_copy_words(char *const *words);

// The whole text as a decimal or 0x number.
bool text_to_u64(const char *text, uint64_t *value);

// The whole text as a finite number.
bool text_to_double(const char *text, double *value);

// Orders pointers to strings, for qsort; numbers within them go by value.
int text_compare(const void *a, const void *b);

// Finds the candidate that a mistyped name most likely meant.
struct nearest {
    const char *typed;
    const char *best; // NULL if nothing came close
    size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *candidate);
