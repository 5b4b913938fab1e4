// The events that the kernel's interface itself names, and xstat's own.
#pragma once

#include "event/event.h"

struct builtin_event {
    const char *name;
    const char *synonym;
    enum event_source source;
    uint32_t type;
    uint64_t config;
    const char *description;
};

typedef VEC(struct builtin_event) builtin_event_vec;

// Takes any spelling, in any case; gives the usual one.
bool builtin_find(struct arena *arena, const char *name, struct builtin_event *event);

// The usual name of a hardware, cache or software attr; NULL for any other.
const char *builtin_name(struct arena *arena, const struct attr *attr);
builtin_event_vec builtin_all(struct arena *arena);

bool builtin_is_generic(const struct attr *attr); // hardware or cache
bool builtin_is_clock(const struct attr *attr);
