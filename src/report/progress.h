// A progress bar on a terminal's last line.
#pragma once

#include "report/report.h"

void progress_draw(const struct report *terminal, size_t rounds, double share, double seconds_left);
void progress_erase(const struct report *terminal);
