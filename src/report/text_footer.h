// What follows the counts in the text layout: the times and peak memory, and the functions of a profile.
#pragma once

#include "report/report.h"

void text_write_footer(const struct report *report, const struct result *result);

// The result must have a profile.
void text_write_profile(const struct report *report, const struct result *result);
