// Writes a verdict in the chosen layout, and makes it the exit status. A log should say why a job failed, so
// what does not pass also goes to stderr, unless the text was shown there or on stdout.
#pragma once

#include "cli/modes.h"

bool verdicts_write_comparison(struct output *output, const struct comparison *comparison,
                               struct error *error);
bool verdicts_write_suite(struct output *output, const struct suite_verdict *suite, struct error *error);

bool verdicts_report(struct invocation *invocation, const struct comparison *comparison);
bool verdicts_report_suite(struct invocation *invocation, const struct suite_verdict *suite);
