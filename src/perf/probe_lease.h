// Keeps probes from outliving xstat. The kernel arms a probe only while a perf event is open on it, but its
// definition in tracefs stays until it is removed. So definitions are named after a lease, a lock on one byte
// of dynamic_events, which the kernel drops however xstat ends. A detached process, the sweeper, waits for
// that, and then removes every definition whose lease is free: any that a killed sweeper left, too.
#pragma once

#include "base/error.h"

struct probe_lease {
    int control;    // dynamic_events, open for appending
    char group[32]; // the tracepoints' system
    bool has_sweeper;
};

bool probe_lease_take(const char *control_path, struct probe_lease *lease, struct error *error);

// Call once no event is open on its probes any more.
void probe_lease_end(struct probe_lease *lease);
