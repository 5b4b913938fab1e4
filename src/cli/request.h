// Makes the request for one benchmark from the options: the engines, the target, the events and metrics, and
// their plan. Nothing is counted or started; only probes are defined.
#pragma once

#include "cli/options.h"
#include "run/job.h"
#include "run/request.h"

// What differs between the benchmarks of one command line.
struct subject {
    struct job job;
    struct command command;         // its streams; the words are the job's
    const struct error *no_symbols; // why no function can be looked up yet; or NULL
    bool repeats;
    bool describes_machine; // its results will be stored, judged, or shown with the machine's facts
};

// NULL on failure. The options and the subject's strings must outlast the request.
const struct request *request_make(const struct options *options, const struct subject *subject,
                                   struct error *error);
void request_free(const struct request *request); // takes NULL
