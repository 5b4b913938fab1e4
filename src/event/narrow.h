// Limits where an event counts: to the CPUs of its cpu= terms, and to the PMUs of --pmu-filter.
#pragma once

#include "event/resolve.h"

// Adds to the event's CPUs those of one cpu= term: a number, a range, or the CPUs of the PMUs of that name.
bool narrow_add_cpus(struct machine *machine, const char *value, struct event *event, struct error *error);

// Drops the encodings that are ruled out. It is an error if cpu= leaves none.
bool narrow_encodings(const struct resolver *resolver, struct event *event, struct error *error);
