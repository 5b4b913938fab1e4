// --live as a part of counting. The screen takes the place of text on a terminal. Any other output is a log,
// and gets the intervals as it would without the screen.
#pragma once

#include "cli/modes.h"
#include "live/live.h"

// NULL on failure.
struct live *watch_open(struct invocation *invocation);

static inline bool watch_has_log(const struct invocation *invocation)
{
    return !invocation->output.report.is_terminal;
}

// Adds a remedy to the error of a result that has no figure, if the cause is a denial.
void watch_suggest_target(const struct result *result, struct error *error);

// In the text layout, where the screen was.
void watch_write_totals(const struct invocation *invocation, const struct result *result);
