// A metric's stored steps: what parses must run, and be written as text that parses again.
#include "metrics/steps.h"
#include "fuzz.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    (void)size;
    (void)error;
    const double operands[] = {0, 1.5, -3};
    struct program program;
    if (!steps_parse(arena, text, LENGTH(operands), &program))
        return;
    program_run(arena, &program, operands);
    if (!steps_parse(arena, steps_write(arena, &program, 100), LENGTH(operands), &program))
        abort();
}
