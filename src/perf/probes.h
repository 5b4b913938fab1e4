// Defines a tracepoint for each site of the events that are probes, which is then counted like any other.
//
// The kernel's uprobe and kprobe PMUs would need no definition, but their events cannot be inherited: the
// kernel sets each copy up anew, with the memory and the privileges of the task that forks, and if that
// fails, so does the fork. Each of their events is a probe of its own, too, so a hit would cost more with
// every CPU or thread.
#pragma once

#include "base/notes.h"
#include "event/event.h"
#include "sched/target.h"

struct probes;

// Gives each such encoding its id. `probes` stays NULL if there is none; else close it, even on failure.
bool probes_define(struct machine *machine, const struct target *target, event_vec *events,
                   struct notes *notes, struct probes **probes, struct error *error);
void probes_close(struct probes *probes);
