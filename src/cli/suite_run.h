// Runs a suite's benchmarks, each in a worker, and judges each as it ends. Simulated ones run side by side. A
// timed one runs alone, and two that have hooks, which may well write the same files, never share a folder.
#pragma once

#include "cli/suite_task.h"
#include "judge/suite.h"
#include "result/stored_suite.h"
#include "suite/site.h"

struct suite_run {
    const struct options *typed;
    struct arena *arena; // for all that grows with the suite, since no command may inherit that
    const struct suite_file *file;
    struct site new_site;
    const struct site *old_site;         // of --against, or NULL
    const struct stored_suite *baseline; // or NULL
    bool shows_progress;
    int_vec strangers; // children that xstat was started with

    // Each benchmark to run has an entry, with its name and standing.
    VEC(const struct suite_benchmark *) benchmarks;
    struct suite_verdict verdict;
    int interrupted_by;
};

// Fills the entries in. Those that an interruption leaves undone have failed.
bool suite_run_all(struct suite_run *run, struct error *error);

// Signals the workers, and all that they or a build have left running.
void suite_run_end_leftovers(const struct suite_run *run, int signal_number);

// On the progress bar, if there is one; NULL erases it.
void suite_run_show(const struct suite_run *run, double share, const char *activity);
