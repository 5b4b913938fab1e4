// Divides counters of whole CPUs among the tasks that ran there. Each group gets one more member, a *tap*,
// which samples the whole group at every context switch: what it gained in the *slice* since the switch
// before is the work of the task that is leaving. At an edge xstat visits each CPU, which ends the slice
// there.
#pragma once

#include "engine/divide/divider.h"

extern const struct divider divider_switches;
