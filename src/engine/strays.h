// Passes the files that a census sees loaded to the probes that watch for them; see symbols/stray_watch.h.
#pragma once

#include "perf/census.h"
#include "sched/plan.h"

bool strays_are_watched(const struct plan *plan);
void strays_listen(struct census *census, const struct plan *plan); // to one of the kind CENSUS_FILES
