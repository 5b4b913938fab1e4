// The breakdown of the builtin engine's counts, from the ledger's record of each thread.
#pragma once

#include "engine/translate/ledger_read.h"
#include "engine/translate/translation.h"

const struct breakdown *task_shares_make(struct arena *arena, const struct translation *translation,
                                         const struct ledger_summary *summary,
                                         const struct counter_readings *readings);
