// The attrs to try for an event that is to be sampled, from the highest precise_ip down. The kernel does not
// tell which level a PMU supports, so the caller opens each in turn. None is less precise than was typed.
#pragma once

#include "event/event.h"

struct ladder {
    struct attr rungs[PRECISE_MAX + 1];
    size_t count;         // 0 if the precision that was typed cannot be had
    const char *obstacle; // why the event cannot be precise, or NULL
    bool has_weights;
};

struct ladder ladder_make(struct machine *machine, const struct modifiers *modifiers,
                          const struct encoding *encoding);
