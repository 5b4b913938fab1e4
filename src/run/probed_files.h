// What is done when a probed file changes after xstat has read it, or one that should have been probed turns
// up; see symbols/site_watch.h and symbols/stray_watch.h.
#pragma once

#include "engine/engine.h"

// Fails if one has been rewritten in place, since a probe could then break whatever runs it.
bool probed_files_check(const struct plan *plan, struct error *error);

// Marks the probes that have missed a file as not counted.
void probed_files_withdraw(const struct plan *plan, size_t pass, struct counter_readings *readings,
                           struct notes *notes);
