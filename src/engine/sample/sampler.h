// Opens an event for sampling, as precisely as the kernel allows.
#pragma once

#include <stdio.h>

#include "base/notes.h"
#include "engine/sample/sample_table.h"
#include "event/event.h"
#include "sched/target.h"

struct sampling {
    struct machine *machine;
    const struct event *event;
    const struct event *substitute; // for when the event cannot be sampled at all; or NULL
    uint64_t frequency, period;     // 0 where not given
    struct notes *notes;
    FILE *log;
};

// NULL on failure.
struct sampler *sampler_open(const struct sampling *sampling, const struct target *target,
                             const int_vec *tasks, struct error *error);
int sampler_fd(const struct sampler *sampler);
void sampler_drain(struct sampler *sampler);

// Stops sampling. The table outlasts the sampler.
const struct sample_table *sampler_finish(struct sampler *sampler);
void sampler_close(struct sampler *sampler); // takes NULL
