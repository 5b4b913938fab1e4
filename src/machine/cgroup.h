// The cgroup hierarchy that perf events can be scoped to: the version 1 mount with the perf_event controller
// if there is one, else the version 2 mount.
#pragma once

#include "machine/machine.h"

// The folder of a cgroup, named from the hierarchy's root or by its full path.
bool cgroup_path(struct machine *machine, const char *name, const char **path, struct error *error);

// Adds the names that a plain name or a regular expression stands for.
bool cgroup_expand(struct machine *machine, const char *pattern, string_vec *names, struct error *error);

// Adds the processes that are now in a cgroup, or in any below it.
bool cgroup_add_processes(struct machine *machine, const char *name, int_vec *pids, struct error *error);
