// Which CPU a machine has, from the first entry of /proc/cpuinfo and from sysfs. It is read once, on first
// use. What the machine does not tell is left empty or 0.
#pragma once

#include "machine/pmu.h"

struct cpu_identity {
    const char *vendor; // on x86, "GenuineIntel" or "AuthenticAMD"; else ""
    unsigned family, model;
    const char
        *id; // as in a mapfile: GenuineIntel-6-8F-8, the MIDR, the PVR, IBM,3931,…, RISC-V's three; or ""
    const char *name; // for people
    double mhz;       // the nominal frequency, or 0
    bool virtualized, has_avx2, is_arm;
};

const struct cpu_identity *identity_of(struct machine *machine);

// Whether a mapfile's regular expression covers this CPU, with or without its stepping.
bool identity_matches(struct machine *machine, const char *pattern);

// Likewise for the cores of one PMU, or with NULL for the only kind. On Arm the pattern is a MIDR, which
// covers its own revision and the later ones.
bool identity_core_matches(struct machine *machine, const struct pmu *core, const char *pattern);

// The MIDR of those cores; 0 unless they are Arm's, and all of one model.
uint64_t identity_midr(struct machine *machine, const struct pmu *core);

// The fields of a MIDR that tell the model, and those that tell the variant and revision, in order.
#define MIDR_MODEL UINT64_C(0xff0ffff0)
#define MIDR_REVISION UINT64_C(0x00f0000f)
