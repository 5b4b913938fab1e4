// How an event is sampled: at which rate, with which fields, and as precisely as the kernel allows.
#pragma once

#include "engine/engine.h"
#include "engine/sample/sample_table.h"
#include "perf/kernel.h"

struct sampling {
    struct arena *arena;
    const struct setup *setup;
    struct sample_table *table; // learns what kind of samples it will get
    bool can_read_losses;
};

bool sampling_can_read_losses(void);

// Finds a form of the event that the kernel accepts, or says why there is none. Nothing stays open.
bool sampling_negotiate(const struct sampling *sampling, const struct event *event,
                        const struct encoding *encoding, const struct opening *opening,
                        union kernel_attr *accepted, struct error *error);
