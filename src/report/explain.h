// --explain: the plan, with its reasons.
#pragma once

#include "report/report.h"
#include "sched/plan.h"

void explain_write_plan(const struct report *report, const struct plan *plan);

// The attrs that --profile would try for an event, in order.
void explain_write_sampling(const struct report *report, struct machine *machine, const struct event *event);
