// Whether what a run has left in the ledger can be trusted. A fault of the engine is an error; where only a
// count would be wrong, the answer is false and a note says why.
#pragma once

#include "engine/translate/ledger_read.h"
#include "engine/translate/translation.h"

bool checks_read_ledger(const struct translation *translation, struct arena *arena,
                        struct ledger_summary *summary, struct error *error);

// Whether the counts cover all that the command did.
bool checks_cover_command(const struct translation *translation, const struct ledger_summary *summary,
                          bool has_survivors);

// Whether the engine could see that event, given by its index.
bool checks_see_event(const struct translation *translation, const struct ledger_summary *summary,
                      size_t event);
