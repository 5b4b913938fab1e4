// Opens, reads and closes perf events, and asks the kernel what a PMU can hold. Every event is opened as a
// group's leader or member, and a group is read whole through its leader. Nothing here falls back to another
// attr; that is the caller's choice.
#pragma once

#include <stdio.h>

#include "arch/attr.h"
#include "machine/pmu.h"
#include "perf/readings.h"
#include "perf/syscalls.h"

enum { NO_FD = -1 };

// The kernel refuses a group whose reading would be larger.
enum { GROUP_READ_WORDS = 2048 };

struct opening {
    struct place place;
    int cgroup_fd, group_fd; // or NO_FD
    bool inherit;
    bool is_running;    // an ioctl will start it, not an exec
    bool reports_exits; // see exits.h
    bool is_timed;      // it will write to a ring, or share a group with an event that does
    const char *name;   // for the log
    FILE *log;          // gets a line for each attempt; or NULL
};

// Set up for group reads. A leader starts disabled, until an exec or an ioctl.
union kernel_attr kernel_attr_from(const struct attr *attr, const struct opening *opening);

// Its records' times will be those of clock_now_ns. Events that share a group or a ring must agree on that.
void kernel_attr_use_clock(union kernel_attr *attr);

// An event that counts nothing, and that any user may open.
extern const struct attr kernel_dummy;

// The fd, or minus the errno. Raises the limit on open files when it has to.
int kernel_open(const union kernel_attr *attr, const struct opening *opening);
int kernel_open_counter(const struct attr *attr, const struct opening *opening);

// Reads a group of `count` events into `values`. False, with errno, on failure: ENODATA for a pinned group
// that has lost its counters.
bool kernel_read_group(int leader, size_t count, struct reading *values);

// The kernel takes tens of milliseconds to close each tracepoint; `in_background` does not wait for that.
void kernel_close_all(const int *fds, size_t count, bool in_background);

// A capacity_test. Events that cannot be opened even alone are left out of it.
bool kernel_fits(const struct pmu *pmu, const struct attr *attrs, size_t count);
