// Which CPU a machine has, from the first entry of /proc/cpuinfo and from sysfs. It is read once, on first
// use. What the machine does not tell is left empty or 0.
#pragma once

#include "machine/machine.h"

struct cpu_identity {
    const char *vendor; // on x86, "GenuineIntel" or "AuthenticAMD"; else ""
    unsigned family, model;
    const char *id;   // as in a mapfile: GenuineIntel-6-8F-8, the MIDR on arm64, the PVR on POWER; or ""
    const char *name; // for people
    double mhz;       // the nominal frequency, or 0
    bool virtualized, has_avx2;
};

const struct cpu_identity *identity_of(struct machine *machine);

// Whether a mapfile's regular expression covers this CPU, with or without its stepping.
bool identity_matches(struct machine *machine, const char *pattern);
