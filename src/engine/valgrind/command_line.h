// The command line that runs a command under callgrind, with only the models that its events need.
#pragma once

#include "engine/setup.h"

// Each process writes its dumps and its log into `folder`, as "dump-PID" and "log-PID".
char *const *valgrind_command_line(const struct launch *launch, const char *valgrind, const char *folder);
