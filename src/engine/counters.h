// The engine that leads by default: the kernel's counters, through perf_event_open. They are opened on xstat
// itself, disabled until an exec, so that the command inherits them with no handshake; and they stay open
// from one run to the next.
#pragma once

#include "engine/engine.h"
#include "perf/counters.h"

extern const struct engine engine_counters;

// How one pass of the setup's plan is opened. It has no tasks yet.
struct counters_request counters_request_for(const struct setup *setup, size_t pass);

// Opens and closes each pass, which adds to the notes whatever the kernel would refuse.
void counters_rehearse(const struct setup *setup);
