// Makes an exact profile from a ledger's spans.
#pragma once

#include "engine/profile.h"
#include "engine/setup.h"
#include "engine/translate/ledger_read.h"

// `total` is TOTAL_INSTRUCTIONS, TOTAL_BRANCHES or TOTAL_SYSCALLS, and `event` its name.
const struct profile *span_profile_make(struct arena *arena, const struct setup *setup,
                                        const struct ledger_layout *layout, const counted_span_vec *spans,
                                        size_t total, const char *event);
