// The stat file of a process or a thread in /proc: its state, and its figures.
#pragma once

#include <sys/types.h>

#include "base/arena.h"

// As proc(5) numbers them.
enum stat_field {
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_MINOR_FAULTS,
    STAT_CHILDREN_MINOR_FAULTS,
    STAT_MAJOR_FAULTS,
    STAT_CHILDREN_MAJOR_FAULTS,
    STAT_USER,
    STAT_SYSTEM,
    STAT_CHILDREN_USER,
    STAT_CHILDREN_SYSTEM,
    STAT_THREADS = 20,
    STAT_STARTED = 22,
    STAT_VIRTUAL_BYTES,
    STAT_RESIDENT_PAGES,
    STAT_IGNORED_SIGNALS = 33,
    STAT_FIELDS,
};

struct task_stat {
    char state; // the letter that ps shows
    uint64_t fields[STAT_FIELDS];
};

// False if the task is gone.
bool task_stat_read(pid_t id, bool one_thread, struct task_stat *stat);

// A field that is a time.
int64_t task_stat_ns(const struct task_stat *stat, enum stat_field field);
