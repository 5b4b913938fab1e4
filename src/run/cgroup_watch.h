// Cgroups come and go while they are counted. The counters of a removed one read 0 for ever, even if a new
// one takes its name, as when a service restarts. The watch lets go of the first and counts the second, and
// under
// --for-each-cgroup it picks up newcomers: cgroups that match a pattern, and that the plan does not have.
#pragma once

#include "engine/set.h"
#include "run/request.h"

// Every function does nothing if it is NULL, as it is without cgroups.
struct cgroup_watch;

bool cgroup_watch_open(const struct request *request, struct engine_set *engines, const struct units *units,
                       struct cgroup_watch **opened, struct error *error);
void cgroup_watch_close(struct cgroup_watch *watch);

// Each pass: just before the engines' operations of these names.
void cgroup_watch_prepare(struct cgroup_watch *watch, size_t pass);
void cgroup_watch_begin(struct cgroup_watch *watch);

// Call `update` when the fd is readable, and `collect` at each edge of an interval or a window, just before
// the engines collect. `keep` says whether counting has been on since the last edge.
int cgroup_watch_fd(const struct cgroup_watch *watch);
void cgroup_watch_update(struct cgroup_watch *watch, bool keep);
void cgroup_watch_collect(struct cgroup_watch *watch, bool keep);

// Corrects what the engines have measured in the last interval, or in the whole pass, and tallies the
// newcomers. `was_on` says whether counting was on at some time in it.
void cgroup_watch_take(struct cgroup_watch *watch, struct arena *arena, bool whole_run, bool was_on,
                       struct measurement *measurement);

// Adds the newcomers of the last take to its result.
void cgroup_watch_add_rows(const struct cgroup_watch *watch, struct arena *arena, struct result *result);

// False if the patterns have matched no cgroup yet, and there is no other.
bool cgroup_watch_has_met_any(const struct cgroup_watch *watch);
