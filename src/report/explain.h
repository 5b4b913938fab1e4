// --explain: how a request would be carried out, with the reasons. For perf events that is the plan's groups
// and the attrs that would be opened; for a simulator, where each count would come from.
#pragma once

#include "report/report.h"
#include "run/request.h"

void explain_write(const struct report *report, const struct request *request);
