// Makes the empty ledger that one run counts into. Only what is written takes memory, so the file may be
// terabytes long.
#pragma once

#include "base/error.h"
#include "engine/translate/image.h"
#include "engine/translate/ledger.h"

// Whether the limit on a file's size leaves room for as many threads with a profile as without one.
bool ledger_has_room_for_profile(size_t function_count);

// The caller closes `layout->fd` unless it is negative, also after a failure.
bool ledger_make(size_t function_count, bool has_profile, struct ledger_layout *layout, struct error *error);
