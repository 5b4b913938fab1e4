// The events that need no file to describe them: the kernel's generic hardware and cache events, its software
// events, and the tool events, such as duration_time, that xstat measures without a counter.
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
