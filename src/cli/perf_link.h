// Standing in for perf. Through a link named perf, xstat serves `perf stat`, and hands everything else to the
// real one. Under its own name, it tells those who type perf's subcommands what to type instead.
#pragma once

#include "cli/options.h"

bool perf_link_is_used(char *const *argv);

// Parses what follows `perf stat`. For any other call it executes the next perf, and returns only if it
// cannot.
bool perf_link_parse(struct arena *arena, int argc, char *const *argv, struct options *options,
                     struct error *error);

// Refuses `xstat stat -e …`, `xstat list` and their like, where running the word as a command can only fail.
bool perf_link_check_habit(struct arena *arena, char *const *argv, struct error *error);
