// What xstat changes in its own process, and puts back for the command.
#pragma once

#include "base/error.h"

// Keeps xstat's own files off any standard fd that was closed; writing to such an fd still fails.
void self_reserve_standard_fds(void);

// From here on, signals wait to be read from the returned fd.
bool self_catch_signals(int *fd, struct error *error);

// False if the limit on open files is already as high as it goes.
bool self_raise_file_limit(void);

// For a child, before it execs.
void self_restore(void);

// Ends xstat by a signal that it had caught, so that a shell sees what happened.
_Noreturn void self_die_of(int signal_number);
