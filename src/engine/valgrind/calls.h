// calls: and --within under callgrind, which knows a function only by its name and its file. Where that is
// not enough for the right count, these give none, and a note says why.
#pragma once

#include "engine/setup.h"
#include "engine/valgrind/callgrind.h"

// Refuses what callgrind cannot follow, and tells the sums which functions are wanted.
bool calls_prepare(struct arena *arena, const struct setup *setup, struct callgrind_sums *sums,
                   struct error *error);

// Whether the window, if there is one, covered the function's calls and nothing else.
bool calls_check_window(const struct setup *setup, const struct callgrind_sums *sums);

// For a calls: event. False if there is no count.
bool calls_count(const struct setup *setup, const struct callgrind_sums *sums, const struct event *event,
                 uint64_t *count);

// The same count, unchecked.
uint64_t calls_sum(const struct setup *setup, const struct callgrind_sums *sums, const struct event *event);
