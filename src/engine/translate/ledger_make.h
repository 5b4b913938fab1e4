// Makes the empty ledger that one run counts into. Only what is written takes memory, so the file may be
// terabytes long.
#pragma once

#include "base/error.h"
#include "engine/translate/image.h"
#include "engine/translate/ledger.h"

// The caller closes `layout->fd` unless it is negative, also after a failure.
bool ledger_make(size_t function_count, bool has_profile, struct ledger_layout *layout, struct error *error);
