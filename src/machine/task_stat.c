#include "machine/task_stat.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

// The fields follow the name, which may itself hold spaces and brackets.
static bool parse(const char *text, struct task_stat *stat)
{
    char *at = text ? strrchr(text, ')') : NULL;
    if (!at || strlen(at) < strlen(") S "))
        return false;
    *stat = (struct task_stat){.state = at[strlen(") ")]};
    at += strlen(") S");
    for (size_t i = STAT_PARENT; i < STAT_FIELDS; i++)
        stat->fields[i] = strtoull(at, &at, 10);
    return true;
}

bool task_stat_read(pid_t id, bool one_thread, struct task_stat *stat)
{
    struct arena scratch = {0};
    const char *path = one_thread ? arena_printf(&scratch, "/proc/%d/task/%d/stat", id, id)
                                  : arena_printf(&scratch, "/proc/%d/stat", id);
    const bool found = parse(file_read_value(&scratch, path), stat);
    arena_free(&scratch);
    return found;
}

int64_t task_stat_ns(const struct task_stat *stat, enum stat_field field)
{
    return (int64_t)stat->fields[field] * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
}
