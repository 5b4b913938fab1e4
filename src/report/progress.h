// The progress bar of --compare and --suite. It is drawn over itself on a terminal's last line, and erased
// before the report is written.
#pragma once

#include "report/report.h"

void progress_draw(const struct report *terminal, double share, const char *activity);
void progress_erase(const struct report *terminal);
