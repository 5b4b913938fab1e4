// Counting tasks that are already running.
#pragma once

#include "perf/counters.h"

// Opens counters on each thread exactly once, however fast threads come and go, and stores their ids in
// `request->tasks`. NULL on failure.
struct counters *attach_open(struct arena *arena, struct counters_request *request, struct error *error);

// Tells when all of a target's processes or threads have exited.
struct exit_watch {
    int fd;             // becomes readable when one may have
    bool needs_polling; // the kernel cannot announce some of them
    int_vec pidfds;
};

bool exit_watch_open(struct arena *arena, const struct target *target, struct exit_watch *watch,
                     struct error *error);
bool exit_watch_all_gone(const struct target *target, struct exit_watch *watch);
void exit_watch_close(struct exit_watch *watch);
