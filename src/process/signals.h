// xstat's own signals. While a command runs they are blocked and read from a signalfd, so that no handler is
// needed; the command gets back the mask and the dispositions that xstat was started with.
#pragma once

#include "base/error.h"

// From here on, signals wait to be read from the fd that is stored. Later calls give the same one.
bool signals_catch(int *fd, struct error *error);

// A signal that asks xstat to stop, and waits to be read; or 0.
int signals_pending_stop(void);

// For a child, before it execs.
void signals_restore(void);

// Ends xstat by a signal that it had caught, so that a shell sees what happened.
_Noreturn void signals_die_of(int signal_number);
