// Failures travel up as values, and only the top of the program prints them. A function that takes a `struct
// error` fills it when it returns false or NULL. Set the cause first, which clears the rest; then add a
// remedy, the place in the input, or a prefix.
#pragma once

#include "base/arena.h"

enum exit_status {
    EXIT_LIMIT_BROKEN = 1,
    EXIT_INCONCLUSIVE = 2,
    EXIT_CANNOT_JUDGE = 3,
    EXIT_TIMED_OUT = 124,
    EXIT_XSTAT_FAILED = 125,
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128,
};

struct error {
    int status; // 0 while nothing has failed
    char cause[768];
    char remedy[1024]; // may hold several lines
    char excerpt[96];  // the input around the fault, or empty
    size_t caret;      // the fault's offset in the excerpt
};

void error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_set_remedy(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_set_place(struct error *error, const char *input, size_t offset);
void error_add_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

// The cause, with any remedy on further lines, for a report to hold.
const char *error_text(struct arena *arena, const struct error *error);

// Each is false, so that a caller can `return fail(…)`. They are macros so that analysers know it.
#define fail(error, ...) (error_set(error, __VA_ARGS__), false)
#define remedy(error, ...) (error_set_remedy(error, __VA_ARGS__), false)
#define point_at(error, input, offset) (error_set_place(error, input, offset), false)
#define within_context(error, ...) (error_add_prefix(error, __VA_ARGS__), false)
