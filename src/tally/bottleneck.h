// Top-down analysis divides the pipeline's slots among useful work and several kinds of loss. This turns such
// a breakdown into one sentence.
#pragma once

#include "base/notes.h"
#include "result/result.h"

// Names, for each top-down breakdown in the result, where most slots were lost.
void bottleneck_note(const struct result *result, struct notes *notes);
