// --help and --completion. Both are written from the option table, so a new option needs nothing here.
// Options without help text, and those that xstat refuses, are left out.
#pragma once

#include <stdio.h>

#include "base/error.h"

void help_write_brief(FILE *out); // fits 80 by 24
void help_write(FILE *out);
bool completion_write(FILE *out, const char *shell, struct error *error);
