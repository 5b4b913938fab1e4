// A benchmark in words: what its results say of themselves, and the sentences that messages are made of.
#pragma once

#include "cli/options.h"
#include "engine/table.h"
#include "run/outcome.h"

// What all results of the setup share. Reading the machine's facts takes time, so they are optional.
struct result describe_results(const struct options *options, const struct setup *setup, bool with_machine);

// Notes the events that will not count what they seem to. `profiled` may be NULL.
void describe_surprises(const event_vec *events, const struct event *profiled, struct notes *notes);

// The command line that would count by simulation what there is no PMU for; or NULL.
const char *describe_simulation(const struct options *options, const struct setup *setup,
                                const demand_vec *demands);

// "exited with status 3", "was killed by SIGSEGV (Segmentation fault)".
const char *describe_failure(struct arena *arena, const struct outcome *outcome);

// For a result's `failure`; NULL if the run did its whole job.
const char *describe_unfinished_job(struct arena *arena, const struct outcome *outcome);

// For a result that counted nothing.
const char *describe_nothing_counted(struct arena *arena, const struct result *result);
