// The progress bar of -r, --compare and --suite. It is drawn over itself on a terminal's last line, and
// erased before the report is written.
#pragma once

#include "base/clock.h"
#include "report/report.h"

#define PROGRESS_REDRAW_NS (100 * NS_PER_MS)

enum { PROGRESS_ASIDE_COLUMNS = 44 };

void progress_draw(const struct report *terminal, double share, const char *activity);
void progress_erase(const struct report *terminal);

// For a terminal that the command may write to. The bar ends in the last column, so whatever the command
// writes begins on the next line, and nothing that it has written to the left is touched.
void progress_draw_aside(const struct report *terminal, double share, const char *activity);
void progress_erase_aside(const struct report *terminal);
