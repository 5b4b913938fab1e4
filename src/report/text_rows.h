// The table of perf's text layout: a line for each event with its metric beside it, or with --metric-only a
// column for each metric. On a terminal, top-down metrics are drawn as bars.
#pragma once

#include "report/report.h"

void text_write_rows(const struct report *report, const struct result *result);
