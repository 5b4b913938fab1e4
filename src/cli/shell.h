// Judged commands that a shell runs. A shell's status is only that of its last command, so a step
// before it, or an earlier stage of a pipeline, could fail unseen and make the rest look fast.
#pragma once

#include "cli/options.h"

// The words that run `text`, one of the commands in `options`. All get the same shell.
char *const *shell_command(const struct options *options, const char *text);

// Whether the words are those of `sh -c SCRIPT`, or the like.
bool shell_runs_script(char *const *argv);

// Whether a shell says, in the stderr that this file holds, that it could not run something.
bool shell_has_complained(int captured_fd);
