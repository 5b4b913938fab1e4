#include "machine/machine.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

struct machine *machine_new(struct arena *arena, const char *root)
{
    struct machine *machine = arena_new(arena, struct machine);
    machine->arena = arena;
    machine->root = root && !text_equal(root, "/") ? root : "";
    return machine;
}

bool machine_is_host(const struct machine *machine)
{
    return machine->root[0] == '\0';
}

PRINTF_LIKE(3, 0)
static void format_path(const struct machine *machine, char *path, const char *format, va_list arguments)
{
    const int used = snprintf(path, PATH_MAX, "%s", machine->root);
    if (used < PATH_MAX)
        vsnprintf(path + used, (size_t)(PATH_MAX - used), format, arguments);
}

// Declares `path` from the variable arguments that follow `format`.
#define ROOTED_PATH(machine, format)                                                                         \
    char path[PATH_MAX];                                                                                     \
    va_list arguments;                                                                                       \
    va_start(arguments, format);                                                                             \
    format_path(machine, path, format, arguments);                                                           \
    va_end(arguments)

const char *machine_path(struct machine *machine, const char *format, ...)
{
    ROOTED_PATH(machine, format);
    return arena_strdup(machine->arena, path);
}

const char *machine_read(struct machine *machine, const char *format, ...)
{
    ROOTED_PATH(machine, format);
    return file_read_value(machine->arena, path);
}

long machine_read_number(struct machine *machine, long otherwise, const char *format, ...)
{
    ROOTED_PATH(machine, format);
    const char *text = file_read_value(machine->arena, path);
    double value = 0;
    if (!text || !text_to_double(text, &value))
        return otherwise;
    return value > -1e15 && value < 1e15 ? (long)value : otherwise;
}

string_vec machine_list(struct machine *machine, const char *format, ...)
{
    ROOTED_PATH(machine, format);
    string_vec names;
    file_list(machine->arena, path, &names);
    vec_sort(&names, text_compare);
    return names;
}

bool machine_has(struct machine *machine, const char *path)
{
    return access(machine_path(machine, "%s", path), F_OK) == 0;
}

int machine_paranoid(struct machine *machine)
{
    return (int)machine_read_number(machine, PARANOID_UNKNOWN, "/proc/sys/kernel/perf_event_paranoid");
}

bool machine_has_nmi_watchdog(struct machine *machine)
{
    return machine_read_number(machine, 0, "/proc/sys/kernel/nmi_watchdog") > 0;
}
