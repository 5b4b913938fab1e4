// The text of --per-process, and of --per-thread with a command: one line for each program or thread, largest
// first, with a column for each event and metric, and then the total.
#pragma once

#include "report/report.h"

// For a result that `has_total`. It does the work of --sort and --top itself.
void text_write_tasks(const struct report *report, const struct result *result);
