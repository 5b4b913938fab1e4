// A benchmark is a request being carried out: its engines, and the series of the runs that have been kept. A
// run is one measurement of it, which starts the command once for each pass of the plan, between the hooks.
#pragma once

#include "engine/set.h"
#include "process/control.h"
#include "run/cgroup_watch.h"
#include "run/input.h"
#include "run/outcome.h"
#include "run/request.h"
#include "tally/series.h"

struct benchmark {
    const struct request *request;
    struct engine_set engines;
    struct control control;
    int signal_fd;
    struct input *input;    // lent by the loop; benchmarks share xstat's own
    const char *input_text; // its description, once that is known
    struct cgroup_watch *cgroups;
    int_vec threads; // of a target that was already running
    struct units units;
    struct arena series_arena;
    struct series series;
    struct series warmup;
    bool warmup_read_stream; // and so may have waited for its writer
    const char *simulator;
    bool may_follow_clock; // a run that was kept may have read one
};

struct run {
    struct outcome outcome;
    struct measurement measurement;
    struct tally tally;
};

// Opens what can be opened before the first run. Close it even if this fails.
bool benchmark_open(struct benchmark *benchmark, const struct request *request, struct error *error);
void benchmark_close(struct benchmark *benchmark);

// Runs once. What `run` points to is in `arena`. A command that fails is an outcome, not an error.
bool benchmark_run(struct benchmark *benchmark, const struct listener *listener, struct arena *arena,
                   struct run *run, struct error *error);

// Lets go of whatever another child of xstat would inherit.
void benchmark_make_way(struct benchmark *benchmark);

void benchmark_note_warmup(struct benchmark *benchmark, const struct run *run); // only the first is noted
void benchmark_keep(struct benchmark *benchmark, const struct run *run);
void benchmark_forget_runs(struct benchmark *benchmark);

// The mean of the runs that were kept, of which there must be one. It lasts until they are forgotten.
struct result benchmark_result(const struct benchmark *benchmark, struct arena *arena);
