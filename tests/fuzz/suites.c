// A suite's file, and the options of each of its benchmarks.
#include "cli/suite_task.h"
#include "fuzz.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    enum { TRIED = 20 };
    char *const argv[] = {arena_strdup(arena, "xstat"), arena_strdup(arena, "--suite=f"), NULL};
    struct options typed;
    struct suite_file suite;
    struct task task;
    if (!options_parse(arena, 2, argv, &typed, error) ||
        !suite_file_parse(arena, "f", text, size, &suite, error))
        return;
    for (size_t i = 0; i < suite.benchmarks.count && i < TRIED; i++)
        if (task_make(arena, &typed, &suite, &suite.benchmarks.items[i], &task, error))
            options_check(&task.options, error);
}
