// The cgroup hierarchy that perf events can be scoped to: the version 1 mount with the perf_event controller
// if there is one, else the version 2 mount.
#pragma once

#include <regex.h>

#include "machine/machine.h"

// A name of the root, which stands in a plan for cgroups that do not exist yet.
#define CGROUP_STAND_IN "/."

// The folder of a cgroup, named from the hierarchy's root or by its full path.
bool cgroup_path(struct machine *machine, const char *name, const char **path, struct error *error);

// The same without links or dots, so that one cgroup has one path.
bool cgroup_real_path(struct machine *machine, const char *name, const char **path, struct error *error);

// Makes the last part of a name into the whole one. A name that is a cgroup's as it stands stays.
bool cgroup_resolve(struct machine *machine, const char **name, struct error *error);

// Whether it is a regular expression, and no cgroup's name.
bool cgroup_is_pattern(struct machine *machine, const char *text);
bool cgroup_compile(const char *pattern, regex_t *regex, struct error *error);

// At least the CPU time that has been used in the open cgroup: 0 only if nothing has run there, and infinite
// if the kernel does not say.
double cgroup_time_so_far(int fd);

// Adds the names that a plain name or a regular expression stands for, which for the second may be none.
bool cgroup_expand(struct machine *machine, const char *pattern, string_vec *names, struct error *error);

// Adds the processes that are now in a cgroup, or in any below it.
bool cgroup_add_processes(struct machine *machine, const char *name, int_vec *pids, struct error *error);
