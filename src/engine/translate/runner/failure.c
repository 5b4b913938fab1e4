#include "engine/translate/runner/failure.h"

#include <signal.h>

#include "engine/translate/runner/shared.h"

_Noreturn void failure_stop(enum ledger_fault fault, const char *what, uint64_t address)
{
    if (ledger && REPLACE(ledger->fault, FAULT_NONE, fault)) {
        char *text = ledger->fault_text;
        string_append(text, LEDGER_TEXT, *program_path ? string_basename(program_path) : "the command");
        string_append(text, LEDGER_TEXT, " ");
        string_append(text, LEDGER_TEXT, what);
        if (address) {
            string_append(text, LEDGER_TEXT, " at 0x");
            string_append_number(text, LEDGER_TEXT, address, 16);
        }
    }
    SYSTEM(kill, SYSTEM(getpid), SIGKILL);
    for (;;) // the first process of a namespace cannot kill itself
        SYSTEM(exit_group, 128 + SIGKILL);
}
