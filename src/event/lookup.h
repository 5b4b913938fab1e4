// Tries a name on each source of names in turn: built-in, raw, sysfs, tables, tracepoints, libpfm4.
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
