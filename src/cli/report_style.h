// How a report looks: as its stream and the environment allow, and as the options ask.
#pragma once

#include "cli/options.h"
#include "report/report.h"

struct report report_style_on(FILE *out, const struct layout *layout);
void report_style_apply(const struct options *options, struct report *report);
