// The progress bar of --compare. It is drawn over itself on a terminal's last line, and erased before the
// report is written.
#pragma once

#include "report/report.h"

void progress_draw(const struct report *terminal, size_t rounds, double share, double seconds_left);
void progress_erase(const struct report *terminal);
