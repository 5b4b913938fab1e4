// One command, or one target, made ready to measure: options to events, a plan and a session.
#pragma once

#include "cli/output.h"
#include "cli/selection.h"
#include "run/benchmark.h"
#include "tally/series.h"

struct job {
    const struct options *options;
    struct machine *machine;
    struct notes notes;
    struct resolver resolver;
    struct target target;
    struct selection selection;
    struct sampling sampling;
    struct session session;
    struct aggregation aggregation;
    struct units units;
    struct series series;
    struct result blank; // what every result of it shares
};

bool job_resolver(const struct options *options, struct machine *machine, struct notes *notes,
                  struct resolver *resolver, struct error *error);

// Plans, and opens nothing. `argv` is NULL if there is no command. NULL on failure.
struct job *job_plan(const struct options *options, struct machine *machine, char *const *argv,
                     struct error *error);

// Call once before the first run.
bool job_prepare(struct job *job, const struct output *output, bool repeats, struct error *error);

// Runs once. The outcome and the tally are in `arena`.
bool job_run(struct job *job, struct arena *arena, struct outcome *outcome, struct tally *tally,
             struct error *error);

// The mean of the runs in the series.
struct result job_result(const struct job *job, struct arena *arena);
