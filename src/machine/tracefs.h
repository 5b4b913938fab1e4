// The kernel's tracepoints, as tracefs lists them. If tracefs cannot be read on the host, xstat tries a
// private mount, which ends with the process.
#pragma once

#include "machine/machine.h"

// The "system:name" of each tracepoint that the two globs match.
bool tracefs_match(struct machine *machine, const char *system, const char *name, string_vec *matches,
                   struct error *error);

// The config of a tracepoint that tracefs_match gave.
bool tracefs_id(struct machine *machine, const char *tracepoint, uint64_t *id, struct error *error);

// Whether xstat may define kprobes or uprobes; and if so, the file in which they are defined.
bool tracefs_check_probes(struct machine *machine, bool in_kernel, struct error *error);
const char *tracefs_probes_path(struct machine *machine);
