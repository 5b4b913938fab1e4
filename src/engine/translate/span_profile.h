// Makes an exact profile from a ledger's spans. A span may run past the end of a function, so each of its
// instructions is attributed by its own offset.
#pragma once

#include "engine/profile.h"
#include "engine/setup.h"
#include "engine/translate/ledger_read.h"

// `total` is TOTAL_INSTRUCTIONS, TOTAL_BRANCHES or TOTAL_SYSCALLS, and `event` its name. NULL if the ledger
// makes no sense.
const struct profile *span_profile_make(struct arena *arena, const struct setup *setup,
                                        const struct ledger_layout *layout, uint32_t records_used,
                                        size_t total, const char *event);
