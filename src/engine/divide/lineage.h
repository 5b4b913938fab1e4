// Divides inherited counters among the tasks that share them. Each *root*, a task that they were opened on,
// has a *family*: itself and all that descend from it. The kernel gives only a family's total, so a member's
// part of a period comes from one of these:
//
//   - the report at its exit, if its whole life lies in the period;
//   - counters of its own, which it is given at the first edge of an interval that it lives to see;
//   - what the others leave of the total, if it is the only one that is not known.
//
// Otherwise its share is unknown, and what it counted is in the breakdown's rest.
#pragma once

#include "engine/divide/divider.h"

extern const struct divider divider_lineage;
