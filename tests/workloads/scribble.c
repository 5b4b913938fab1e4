// Usage: scribble WHAT  Changes the ledger that it is counted in, as a runner or a stray write might.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/translate/ledger.h"

static struct ledger *find_ledger(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[512]; maps && fgets(line, sizeof line, maps);) {
        const char *shared = strstr(line, " rw-s ");
        if (shared && strstr(line, "xstat-ledger") && strtoul(shared + strlen(" rw-s "), NULL, 16) == 0)
            return (struct ledger *)strtoul(line, NULL, 16); // NOLINT(performance-no-int-to-ptr)
    }
    abort();
}

int main(int argc, char **argv)
{
    struct ledger *ledger = find_ledger();
    const char *what = argv[argc - 1];
    if (strcmp(what, "fault") == 0) {
        memset(ledger->fault_text, 'x', LEDGER_TEXT);
        ledger->fault_text[0] = '\033';
        ledger->fault = FAULT_INTERNAL;
        __builtin_trap();
    }
    if (strcmp(what, "records") == 0)
        ledger->records_used = UINT32_MAX;
    if (strcmp(what, "untranslated") == 0) {
        memset(ledger->untranslated_text, 'x', LEDGER_TEXT);
        ledger->untranslated = 1;
    }
    ledger->switched_stacks = strcmp(what, "stacks") == 0;
    return 0;
}
