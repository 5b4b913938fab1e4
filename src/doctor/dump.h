// --doctor --dump: writes a machine as a sysroot, for a bug report. Only files and lines that are named here
// are copied, so nothing that tells whose machine it is gets in.
#pragma once

#include "base/error.h"
#include "machine/machine.h"

// The folder must be new or empty.
bool dump_write(struct machine *machine, const char *folder, struct error *error);
