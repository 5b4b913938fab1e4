#include "engine/valgrind/callgrind.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static const char *const cost_names[COST_KINDS] = {
    [COST_INSTRUCTIONS] = "Ir",
    [COST_READS] = "Dr",
    [COST_WRITES] = "Dw",
    [COST_L1_FETCH_MISSES] = "I1mr",
    [COST_L1_READ_MISSES] = "D1mr",
    [COST_L1_WRITE_MISSES] = "D1mw",
    [COST_LL_FETCH_MISSES] = "ILmr",
    [COST_LL_READ_MISSES] = "DLmr",
    [COST_LL_WRITE_MISSES] = "DLmw",
    [COST_CONDITIONALS] = "Bc",
    [COST_CONDITIONAL_MISSES] = "Bcm",
    [COST_INDIRECTS] = "Bi",
    [COST_INDIRECT_MISSES] = "Bim",
};

static const char *after(const char *line, const char *prefix)
{
    return text_starts_with(line, prefix) ? line + strlen(prefix) : NULL;
}

static const char *next_word(const char *at)
{
    at += strcspn(at, " \n");
    return at + strspn(at, " ");
}

bool callgrind_add_costs(const char *names, const char *numbers, uint64_t *costs)
{
    for (; *numbers && *numbers != '\n'; names = next_word(names), numbers = next_word(numbers)) {
        const size_t length = strcspn(names, " \n");
        if (!length || !isdigit((unsigned char)*numbers))
            return false;
        for (size_t i = 0; i < COST_KINDS; i++)
            if (strlen(cost_names[i]) == length && strncmp(names, cost_names[i], length) == 0)
                costs[i] += strtoull(numbers, NULL, 10);
    }
    return *numbers == '\n';
}

// A line's value, kept once for all dumps.
static const char *add_object(struct arena *arena, struct callgrind_sums *sums, const char *path)
{
    const size_t length = strcspn(path, "\n");
    const size_t index = map_intern(arena, &sums->object_index, path, length, sums->objects.count);
    if (index == sums->objects.count)
        vec_push(arena, &sums->objects, arena_strndup(arena, path, length));
    return sums->objects.items[index];
}

struct callee {
    const char *name, *object;
};

static void add_other_object(struct arena *arena, struct function_calls *function, const char *object)
{
    vec_each (other, &function->other_objects)
        if (*other == object)
            return;
    vec_push(arena, &function->other_objects, object);
}

// A callee reads "name", "name@@VERSION", or "name'2" below the outermost call.
static void add_calls(struct arena *arena, struct callgrind_sums *sums, const struct callee *callee,
                      uint64_t calls)
{
    const size_t length = strcspn(callee->name, "@'\n");
    const bool is_recursive = callee->name[strcspn(callee->name, "'\n")] == '\'';
    vec_each (function, &sums->functions) {
        if (strlen(function->name) != length || strncmp(function->name, callee->name, length) != 0)
            continue;
        if (function->object && !text_equal(function->object, callee->object))
            add_other_object(arena, function, callee->object);
        else if (is_recursive)
            function->recursive += calls;
        else
            function->outermost += calls;
    }
}

static enum dump_trigger trigger_of(const char *text)
{
    const char *function = after(text, "--dump-before=");
    if (!function)
        return text_starts_with(text, "Program termination") ? TRIGGER_EXIT : TRIGGER_OTHER;
    if (text_starts_with(function, "exec") || text_starts_with(function, "fexec"))
        return TRIGGER_EXEC;
    return text_starts_with(function, "__clone") ? TRIGGER_CLONE : TRIGGER_FORK;
}

static void read_description(const char *text, struct dump_range *range)
{
    const char *value = NULL;
    char *rest = NULL;
    if ((value = after(text, "Trigger: "))) {
        range->trigger = trigger_of(value);
    } else if ((value = after(text, "Timerange: Basic block "))) {
        range->start = strtoull(value, &rest, 10);
        range->end = strtoull(rest + strspn(rest, " -"), NULL, 10);
    }
}

static void read_program(const char *command, struct callgrind_sums *sums)
{
    const char *path = command + strspn(command, " "), *end = path + strcspn(path, " \n");
    const char *slash = memrchr(path, '/', (size_t)(end - path)), *name = slash ? slash + 1 : path;
    snprintf(sums->last_program, sizeof sums->last_program, "%.*s", (int)(end - name), name);
}

// A callee is in the caller's file, unless a line before it names another.
bool callgrind_add(struct arena *arena, const char *text, struct callgrind_sums *sums)
{
    const char *names = "", *object = "", *value = NULL;
    struct callee callee = {"", ""};
    struct dump_range range = {0};
    for (const char *line = text; *line; line += *line == '\n') {
        if ((value = after(line, "ob="))) {
            object = callee.object = add_object(arena, sums, value);
        } else if ((value = after(line, "cob="))) {
            callee.object = add_object(arena, sums, value);
        } else if ((value = after(line, "cfn="))) {
            callee.name = value;
        } else if ((value = after(line, "calls="))) {
            add_calls(arena, sums, &callee, strtoull(value, NULL, 10));
            callee.object = object;
        } else if ((value = after(line, "desc: "))) {
            read_description(value, &range);
        } else if ((value = after(line, "events: "))) {
            names = value;
        } else if ((value = after(line, "creator: "))) {
            snprintf(sums->creator, sizeof sums->creator, "%.*s", (int)strcspn(value, "\n"), value);
        } else if ((value = after(line, "pid: "))) {
            range.pid = (int)(strtoul(value, NULL, 10) & INT_MAX);
        } else if ((value = after(line, "cmd: "))) {
            read_program(value, sums);
        } else if ((value = after(line, "totals: "))) {
            vec_push(arena, &sums->ranges, range);
            return callgrind_add_costs(names, value, sums->costs);
        }
        line += strcspn(line, "\n");
    }
    return false;
}
