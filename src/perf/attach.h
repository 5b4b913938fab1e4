// Counting tasks that are already running. Each thread needs counters of its own, and a thread that is born
// while they are being opened must be neither missed nor counted twice.
#pragma once

#include "perf/counters.h"

// Opens counters on each thread exactly once, however fast threads come and go, and stores their ids in
// `request->tasks`. NULL on failure.
struct counters *attach_open(struct arena *arena, struct counters_request *request, struct error *error);
