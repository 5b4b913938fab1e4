// --doctor: what can be counted on a machine, what blocks the rest, and what adds noise. On the host it finds
// out by opening trial events. It prints nothing; report/doctor.h does that.
#pragma once

#include "machine/machine.h"

enum health { HEALTH_FACT, HEALTH_GOOD, HEALTH_WARNING, HEALTH_BLOCKED, HEALTH_WRONG };

struct diagnosis {
    const char *section, *topic, *text;
    enum health health;
};

typedef VEC(struct diagnosis) diagnosis_vec;

// Under a sysroot nothing is tried on the kernel.
diagnosis_vec doctor_examine(struct machine *machine);
