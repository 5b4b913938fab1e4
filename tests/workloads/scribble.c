// Usage: scribble WHAT  Changes the ledger of the xstat that started it, as a runner or a stray write might.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/translate/ledger.h"

static struct ledger *map_ledger(void)
{
    for (int fd = 0; fd < 100; fd++) {
        char path[64], target[64] = "";
        snprintf(path, sizeof path, "/proc/%d/fd/%d", getppid(), fd);
        if (readlink(path, target, sizeof target - 1) > 0 && strstr(target, LEDGER_FILE_NAME))
            return mmap(NULL, sizeof(struct ledger), PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR),
                        LEDGER_AT);
    }
    abort();
}

int main(int argc, char **argv)
{
    struct ledger *ledger = map_ledger();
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
