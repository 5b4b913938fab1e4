#pragma once

#include "result/result.h"

// Names, for each top-down breakdown in the result, where most slots were lost.
void bottleneck_note(const struct result *result, struct notes *notes);
