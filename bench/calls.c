// Usage: calls COUNT
// Calls an empty function that many times.
#include <stdlib.h>

#include "../tests/workloads/known.h"

void called(void);

STAYS_A_FUNCTION void called(void)
{
    __asm__ volatile("");
}

int main(int argc, char **argv)
{
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--)
        called();
    return 0;
}
