// A machine, as its /sys and /proc describe it. The host is the machine that xstat runs on; a sysroot is a
// folder with a copy of another's files. Each fact is read when first asked for and kept in the machine's
// arena, which is why most functions take a machine that is not const.
#pragma once

#include "base/cpuset.h"
#include "base/map.h"

typedef VEC(struct pmu *) pmu_vec;

struct machine {
    struct arena *arena;
    const char *root; // "" for this machine

    // What has been read so far.
    pmu_vec pmus;
    struct map pmu_index;
    string_vec pmu_names;
    pmu_vec core_pmus;
    bool core_pmus_known;
    cpuset online;
    struct cpu_identity *identity;
    const char *tracefs;
};

struct machine *machine_new(struct arena *arena, const char *root);
bool machine_is_host(const struct machine *machine);

// These take a path that starts with "/" and look for it under the root.
const char *machine_path(struct machine *machine, const char *format, ...) PRINTF_LIKE(2, 3);
const char *machine_read(struct machine *machine, const char *format, ...) PRINTF_LIKE(2, 3); // or NULL
long machine_read_number(struct machine *machine, long otherwise, const char *format, ...) PRINTF_LIKE(3, 4);
string_vec machine_list(struct machine *machine, const char *format, ...) PRINTF_LIKE(2, 3); // sorted
bool machine_has(struct machine *machine, const char *path);

// kernel.perf_event_paranoid, or PARANOID_UNKNOWN.
enum { PARANOID_UNKNOWN = -99 };
int machine_paranoid(struct machine *machine);
bool machine_has_nmi_watchdog(struct machine *machine);
