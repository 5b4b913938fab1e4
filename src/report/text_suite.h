// A suite's verdict as text: one table with the worst first, what is behind its rows, and a last line for
// all.
#pragma once

#include "report/report.h"

void text_write_suite(const struct report *report, const struct suite_verdict *suite);

// Only what does not pass, and the last line; for the layouts that hold no verdict, and for logs.
void text_write_suite_verdict(const struct report *report, const struct suite_verdict *suite);
