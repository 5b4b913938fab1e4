// The processes that descend from xstat or from a target, as /proc shows them to any user. They are read one
// after another while they run, so one that is born or dies meanwhile may be missing.
#pragma once

#include "machine/process.h"

struct relative {
    pid_t pid;
    pid_t living_thread; // the main one, unless that has exited
    size_t parent;       // its place in the list; NO_INDEX for a child of xstat, or a root
    size_t threads;
    uint64_t virtual_bytes, resident_bytes;
    bool has_own_program;  // it has called exec since its birth
    bool ignores_children; // the kernel reaps them for it, and keeps no account of them

    // With those of the children that it has reaped.
    struct cpu_times times;
    uint64_t minor_faults, major_faults;
};

typedef VEC(struct relative) relative_vec;

// Parents come first. The children in `strangers` are left out, with their descendants.
relative_vec family_list(struct arena *arena, const int_vec *strangers);

// The roots, then their descendants, less xstat and its own.
relative_vec family_of(struct arena *arena, const int_vec *roots);

// Only their pids, which is cheaper.
int_vec family_glance(struct arena *arena, const int_vec *roots);

// The same, sorted. It looks again while they change, so that no lasting one is missed.
int_vec family_pids(struct arena *arena, const int_vec *roots);

// Calls `seize` on each thread the moment that it is found, until no new ones turn up. A whole listing takes
// longer than some processes live.
void family_chase(const int_vec *roots, void (*seize)(pid_t thread));

bool family_is_same(const relative_vec *a, const relative_vec *b);
bool family_can_be_listed(void); // the kernel has CONFIG_PROC_CHILDREN

// False if the process is gone.
bool family_read(struct arena *arena, pid_t pid, struct relative *relative);

bool family_has_children(struct arena *arena, const struct relative *process);

// Whether the child lives in its parent's memory, as it does between a vfork and its exec.
bool family_borrows_memory(const struct relative *child, const struct relative *parent);

// The part of its resident set that no file holds; 0 if it is gone.
uint64_t family_anonymous_bytes(struct arena *arena, const struct relative *relative);

// Its resident memory, with each shared page divided among all that map it. The kernel walks the page tables
// for this. False if that is not allowed, or the process is gone.
bool family_proportional_bytes(struct arena *arena, const struct relative *relative, uint64_t *bytes);
