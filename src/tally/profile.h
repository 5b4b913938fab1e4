// A profile as rows: one for each function, with its share of the event.
#pragma once

#include "engine/profile.h"
#include "result/result.h"

void profile_add_rows(struct arena *arena, const struct profile *profile, struct result *result);
