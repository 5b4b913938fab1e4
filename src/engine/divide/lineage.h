// Divides inherited counters among the tasks that share them. Each *root*, a task that they were opened on,
// has a *family*: itself and all that descend from it. The kernel gives only a family's total, so a member's
// part of a period comes from one of these:
//
//   - the report at its exit, if its whole life lies in the period;
//   - counters of its own, which it is given once it has lived for a few milliseconds, or at an edge;
//   - what the others leave of the total, if it is the only one that is not known.
//
// Whatever none of these tells is in the breakdown's rest: a living task's first moments, or else its whole
// share.
#pragma once

#include "engine/divide/divider.h"

// Whether it needs to hear of a birth at once. The tasks of a command's whole run end with it, and report.
bool lineage_watches_births(const struct setup *setup);

extern const struct divider divider_lineage;
