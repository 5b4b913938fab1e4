// The entry to this folder: turns the text of -e into events, by parsing it, looking up each name and
// applying the modifiers. It opens no counter, so it works under a sysroot too.
#pragma once

#include "base/notes.h"
#include "event/event.h"
#include "event/syntax.h"
#include "event/tables.h"
#include "symbols/loaded.h"

// Where names are looked up.
struct resolver {
    struct arena *arena;
    struct machine *machine;
    struct tables *tables;
    struct notes *notes;
    struct pmu *core_type;          // --cputype: generic and bare names use only this core PMU
    pmu_vec pmu_filter;             // --pmu-filter: an event that these have uses only these
    struct symbol_scope scope;      // whose symbols calls: and mem: name
    const struct error *no_symbols; // why they cannot be counted on this target, or NULL
    bool probes_calls;              // calls: takes probes, because the tracer cannot do what is asked
    struct loaded_scope probed;     // whose files probes are looked for in
    const struct error *no_probes;  // why there can be none, or NULL
    unsigned privilege;             // --all-user or --all-kernel, as context bits
    size_t group_count;             // typed groups so far
};

// Appends the events of a list such as "cycles:u,{cs,faults}".
bool resolve_list(struct resolver *resolver, const char *list, enum event_origin origin, event_vec *events,
                  struct error *error);

// Appends what one parsed event stands for: several events, if it is a glob.
bool resolve_event(struct resolver *resolver, const struct event_syntax *syntax, enum event_origin origin,
                   event_vec *events, struct error *error);
