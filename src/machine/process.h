// Live processes and threads, through /proc. These are always the host's, whatever the sysroot. A task may
// exit at any moment, which gives an empty or false answer.
#pragma once

#include <sys/types.h>

#include "base/arena.h"

struct cpu_times {
    int64_t user_ns, system_ns;
};

struct mapping {
    uint64_t start, end, offset;
    dev_t device;
    uint64_t inode;
    bool executable;
    const char *path;
};

struct process_identity {
    uid_t owner;        // of the files that it makes
    pid_t inner_pid;    // in its own pid namespace
    int64_t started_ns; // on the monotonic clock, or earlier if the machine has slept
};

typedef VEC(struct mapping) mapping_vec;

// The numbered entries of a folder of /proc. False, with errno, on failure.
bool process_list_all(struct arena *arena, int_vec *pids);
bool process_threads(struct arena *arena, pid_t pid, int_vec *tids);

// Whether any task but the caller is running, or waits for a CPU.
bool process_others_are_runnable(void);

size_t process_thread_count(pid_t pid); // 0 if it is gone
const char *process_name(struct arena *arena, pid_t tid);
pid_t process_of_thread(pid_t tid); // 0 if it is gone
pid_t process_parent(pid_t tid);    // likewise
bool process_is_alive(pid_t tid);   // a zombie is not
bool process_is_at_rest(pid_t tid); // in an interruptible sleep, stopped or gone
int_vec process_own_children(struct arena *arena);
mapping_vec process_mappings(struct arena *arena, pid_t tid); // those of files
mapping_vec process_all_mappings(struct arena *arena,
                                 pid_t tid); // the others' paths are as "[heap]", or empty
// A link that always leads to the mapped file, but only for root.
const char *process_mapping_link(struct arena *arena, pid_t tid, const struct mapping *mapping);
bool process_identify(pid_t pid, struct process_identity *identity);

// The text of /proc/TID/status, or NULL; and from such a text the number at an index in the line with a
// heading like "\nUid:", or 0.
const char *process_status(struct arena *arena, pid_t tid);
uint64_t process_status_number(const char *status, const char *heading, size_t index, int base);

// These add to `times`, and are as fine as the kernel's clock tick.
bool process_add_times(pid_t pid, bool one_thread, struct cpu_times *times);
bool process_add_cpu_times(const int_vec *cpus, struct cpu_times *times);

// What interrupts and a hypervisor have taken from all CPUs, which a task's counters see and its times may
// not.
int64_t process_time_taken_away(void);

// By CPU number, the nanoseconds for which each has had nothing to run; -1 for one that is offline.
typedef VEC(int64_t) idle_time_vec;
idle_time_vec process_idle_times(struct arena *arena);

// The file that execvp would run, or NULL.
const char *process_find_program(struct arena *arena, const char *name);

// The folders of the PATH, in order.
string_vec process_search_path(struct arena *arena);
