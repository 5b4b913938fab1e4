// Finds what one event name means. Tracepoints are tried first, then sensors, built-in and tool events, PMU
// names, raw codes and sysfs aliases, vendors' tables and libpfm4. The first source that knows the name
// decides.
#pragma once

#include "event/resolve.h"

struct lookup {
    struct resolver *resolver;
    const struct event_syntax *syntax;
    const struct event *blank; // what each event found starts from
    event_vec *events;         // where it goes
    struct error *error;
};

bool lookup_name(const struct lookup *lookup);
