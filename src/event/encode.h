// Adds one encoding to an event, with the terms that the user typed applied to it. A term is a KEY or
// KEY=VALUE between the slashes. Typed terms override those of the alias or generic event that they
// accompany. On failure these set the look-up's error and leave the event's encodings as they were.
#pragma once

#include "event/lookup.h"

// For a type that the kernel's interface fixes, on no PMU of sysfs.
bool encode_fixed(const struct lookup *lookup, struct event *event, enum pmu_kind kind, struct attr attr);

// For an attr that is already the PMU's own.
bool encode_attr(const struct lookup *lookup, struct event *event, struct pmu *pmu, struct attr attr);

// For a generic or raw attr, on one core type.
bool encode_on_core(const struct lookup *lookup, struct event *event, struct pmu *pmu, struct attr attr);

// For a PMU's alias, or with NULL for the typed terms alone.
bool encode_on_pmu(const struct lookup *lookup, struct event *event, struct pmu *pmu,
                   const struct pmu_alias *alias);

// "r1a8" or "r0x1a8".
bool encode_raw_code(const char *name, uint64_t *config);
