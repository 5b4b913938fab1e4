// A linked program as text, for stored results. It has a word for each node: a number, `$N` for an operand,
// or an operation with the places of the earlier words that it takes. So (a / 1000) / b is
// "$0 1000 div,0,1 $1 div,2,3". As a formula it could be exponentially longer, since programs share nodes.
#pragma once

#include "metrics/program.h"

// The steps to the program's value, times `scale`.
const char *steps_write(struct arena *arena, const struct program *program, double scale);

// False if the text is not valid, or takes more than `operands`. The program has no names for them.
bool steps_parse(struct arena *arena, const char *text, size_t operands, struct program *program);
