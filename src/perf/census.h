// The kernel's list of the births, execs and deaths among the tasks that perf events follow. It tells what no
// count can: that the kernel took its events off a task, which it does, without a word, at an exec that gains
// privilege or hides the program's memory.
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/cpuset.h"

// How each kind of record starts. All end with the time.
struct census_record {
    struct perf_event_header header;
    union {
        struct {
            pid_t pid, parent, tid, parent_thread;
        } task;
        struct {
            pid_t pid, tid;
            char name[16]; // not of a mapping
        } image;
        struct {
            pid_t pid, tid;
            uint64_t address, length, offset, device, inode;
        } mapping; // PERF_RECORD_MMAP2
    };
    uint64_t time;
    bool is_escape;    // an exit that is none: the process runs on, uncounted
    bool is_program;   // the first file mapped after an exec, under CENSUS_FILES
    const void *whole; // a mapping's PERF_RECORD_MMAP2, under CENSUS_FILES; else NULL
};

struct census_findings {
    bool is_complete;      // no record was lost
    size_t most_processes; // that were born, and lived at once
    bool has_births;       // of processes
    int_vec escaped;       // processes that ran on uncounted
    char program[16];      // the first of those, by its name
};

enum census_kind {
    CENSUS_SMALL,
    CENSUS_LARGE,
    CENSUS_PROMPT, // large, and its fd is readable after any record
    CENSUS_FILES,  // prompt, and it tells which file each mapping is of
};

// Follows the tasks, and with `inherit` all that they start. It takes an fd for each task and CPU. NULL if
// the kernel refuses, or has no room.
struct census *census_open(const cpuset *cpus, const int_vec *tasks, bool inherit, enum census_kind kind);
void census_close(struct census *census);

// An update gives each listener the records in the order of time, and before them any loss, as
// PERF_RECORD_LOST.
typedef void census_listener(void *context, const struct census_record *record);
void census_listen(struct census *census, census_listener *listener, void *context);

// Call as a run starts.
void census_begin(struct census *census);

// From now on, `census_fd` is readable when an update is needed. Before, it is negative: a short run fits in
// the buffers, and need not pay for this.
void census_watch(struct census *census);
int census_fd(const struct census *census);

// Reads what has happened so far. The findings last until the next call.
const struct census_findings *census_update(struct census *census);

// Drops the escaped processes that no longer exist.
void census_forget_gone(struct census *census);
