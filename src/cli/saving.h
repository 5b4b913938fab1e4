// --save: whether a trial's result may replace the file. A stored baseline is never given up for one that can
// judge less, and one that is also the trial's --baseline moves only to the better.
#pragma once

#include "cli/modes.h"
#include "cli/trial.h"

// Whether --baseline and --save name one file, which does not exist yet.
bool saving_starts_baseline(const struct options *options);

// Saves if that is right, and says what became of a baseline. Without --save it only checks that something
// was counted.
bool saving_conclude(struct invocation *invocation, const struct trial_result *result);

// For a suite. The file is left as it is if any benchmark failed.
bool saving_conclude_suite(struct invocation *invocation, struct arena *arena,
                           const struct suite_verdict *suite);
