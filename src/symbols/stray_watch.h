// Looks out for a stray: a file that a counted process loads, that has the function or USDT probe of an
// event, and that was not there to be probed when xstat started. The event's count then lacks that file's.
#pragma once

#include "machine/process.h"
#include "symbols/loaded.h"

// A process has mapped code from a file.
struct load {
    pid_t pid;
    int64_t time_ns; // on the monotonic clock
    bool is_program; // the first since its exec
    struct mapping mapping;
};

// `name` is a function's, or a USDT probe's.
struct stray_watch *stray_watch_new(struct arena *arena, struct machine *machine, const char *name,
                                    bool is_function, loaded_file_vec probed);

// Tell it of these in the order of time, and soon, while the files are still there.
void stray_watch_loaded(struct stray_watch *watch, const struct load *load);
void stray_watch_exited(struct stray_watch *watch, pid_t pid);
void stray_watch_lost_track(struct stray_watch *watch);

// What has happened that may have left hits out of the count, as a clause; NULL if nothing has.
const char *stray_watch_gap(const struct stray_watch *watch);
