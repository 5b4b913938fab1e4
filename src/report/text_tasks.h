// The text of --per-process, and of --per-thread with a command: one line for each program or thread, largest
// first, with a column for each event and metric, and then the total.
#pragma once

#include "report/report.h"

// Whether the result is one for this table.
bool text_has_task_table(const struct report *report, const struct result *result);
void text_write_tasks(const struct report *report, const struct result *result);
