// An interval's tally as the board needs it: by unit, and once more over all units, so that the total's
// metrics come from the total's counts.
#pragma once

#include "live/board.h"
#include "tally/tally.h"

struct board_interval interval_of(struct arena *arena, const struct result *result, const struct tally *tally,
                                  bool metric_only);
