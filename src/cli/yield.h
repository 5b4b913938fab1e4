// Whether a report would hold any figure at all. One that holds none is a failure of xstat's, whichever
// options chose the events.
#pragma once

#include "base/error.h"
#include "report/report.h"
#include "tally/tally.h"

// `result` was made from `tally`. A figure that only happens to have no value now, as an idle task's IPC,
// will do. The notes hold the cause of a failure.
bool yield_check(const struct report *report, const struct result *result, const struct tally *tally,
                 struct error *error);
