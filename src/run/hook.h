// Programs that xstat runs without measuring them: hooks, builds and git. Each is waited for, and gets the
// signals that xstat does.
#pragma once

#include "process/workload.h"
#include "run/outcome.h"

// A program that fails is an outcome, not an error. Unless it `is_hook`, an interruption ends its descendants
// too.
bool hook_run(const struct command *command, struct outcome *outcome, struct error *error);

// Runs a script through sh, with the streams of `command`. One that fails is an error, which names it as
// `what`. An interruption goes into `outcome`, whose other fields stay as they are.
bool hook_run_script(struct command command, const char *what, const char *script, struct outcome *outcome,
                     struct error *error);

// Makes the last lines of a file that holds a program's output the remedy, if it has any.
void hook_quote_output(int fd, const char *heading, struct error *error);
