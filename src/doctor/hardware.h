// Tries a core PMU on work of known length: whether instructions and branches are right, whether user space
// and the kernel add up, and how many counters really count. Virtual PMUs often get these wrong.
#pragma once

#include "doctor/findings.h"

// `label` names the PMU for the user. xstat moves to the PMU's CPUs meanwhile.
void hardware_examine(struct doctor *doctor, struct pmu *pmu, const char *label);
