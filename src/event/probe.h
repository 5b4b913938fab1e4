// Resolves the events that the kernel's probes count: a kernel function, a USDT probe, and a function where
// the tracer cannot go. Each site gets an encoding, a tracepoint whose id stays 0 until perf/probes.h has
// defined it.
#pragma once

#include "event/catalog.h"
#include "event/lookup.h"

struct probe_site {
    const struct loaded_file *file; // NULL in the kernel
    uint64_t position, semaphore;   // in the file; the second may be 0
    struct site_watch *watch;       // of that place
    struct stray_watch *strays;     // of the event, if it names no file; else NULL
    const char *kernel_place;
    bool subtracts;      // an arrival here is one call less; see symbols/symbol.h
    bool may_be_inlined; // nothing is seen to call the function, so a count of 0 proves nothing
};

// Whether a calls: event needs probes, and not the tracer or a simulator.
bool probe_takes_calls(const struct lookup *lookup);
bool probe_resolve_calls(const struct lookup *lookup);

// sdt_PROVIDER:NAME[@FILE], which may be a glob.
bool probe_resolve_usdt(const struct lookup *lookup);

// The USDT probes of a file, or with NULL those of the resolver's target.
bool probe_add_to_catalog(struct resolver *resolver, const char *file, catalog *entries, struct error *error);
