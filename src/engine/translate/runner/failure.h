// What the runner does when it cannot go on: it says why in the ledger, so that xstat reports the engine's
// failure and not the command's, and kills the process.
#pragma once

#include "engine/translate/ledger.h"

// `what` follows the program's name. An address of 0 is left out.
_Noreturn void failure_stop(enum ledger_fault fault, const char *what, uint64_t address);
