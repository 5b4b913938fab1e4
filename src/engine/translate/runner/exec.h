// exec. The runner finds the ELF file that the kernel would run, and executes itself in its place, with the
// arguments that the kernel would give. What it cannot load is left to the kernel: if that fails, the program
// gets the kernel's error; if it does not, the new program runs natively, and the run has no count.
#pragma once

#include "engine/translate/runner/entry.h"

// The last variable of the environment tells the new runner what it needs: this, then the numbers below, each
// followed by a comma, and then the path that was executed.
#define HANDOVER "XSTAT_HANDOVER="

enum handed {
    HANDED_LEDGER_FD,
    HANDED_PROGRAM_FD,
    HANDED_RECORD,
    HANDED_SEED,
    HANDED_IS_FILTERED,
    HANDED_COUNT
};

int64_t exec_execve(struct thread *thread, struct call *call); // execveat too
