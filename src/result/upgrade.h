// The first release stored only the columns, so its files have no traits and no display. This is the one
// place where those are inferred from names. Its tables describe what that release wrote: they are frozen,
// and do not follow xstat's events and metrics. What cannot be inferred stays unknown.
#pragma once

#include "result/result.h"

struct traits upgrade_traits(const struct row *row);

// For an event row that does not say how it merges. It stays unknown where the name could be a device's.
enum merging upgrade_merging(const struct result *result, const struct row *row);

// Fills in the display of the result and its rows, which must have their traits. `previous` may be NULL.
void upgrade_result(struct arena *arena, const struct result *previous, struct result *result);
