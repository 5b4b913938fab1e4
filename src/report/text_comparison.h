// A comparison as text: a block for each figure, with a line and a small histogram for each side, and then
// the verdicts.
#pragma once

#include "report/report.h"

void text_write_comparison(const struct report *report, const struct comparison *comparison);
enum colour text_direction_colour(enum direction direction);
