#include "result/result.h"

#include <string.h>

#include "base/text.h"

const enum_name division_names[] = {
    [BY_NOTHING] = "nothing", [BY_CPU] = "cpu",         [BY_THREAD] = "thread",   [BY_NODE] = "node",
    [BY_SOCKET] = "socket",   [BY_DIE] = "die",         [BY_CLUSTER] = "cluster", [BY_CACHE] = "cache",
    [BY_CORE] = "core",       [BY_COMMAND] = "command", [BY_PROCESS] = "process", [BY_FILE] = "scope",
};

bool division_is_topology(enum division division)
{
    return division >= BY_NODE && division <= BY_CORE;
}

struct result result_total(struct arena *arena, const struct result *result)
{
    struct result total = *result;
    if (!result->has_total)
        return total;
    total.division = BY_NOTHING;
    total.was_divided = true;
    total.has_total = total.is_by_program = total.may_lack_tasks = false;
    total.rows = total.programs = (row_vec){0};
    vec_each (row, &result->rows) {
        if (!text_equal(row->display.perf_id, ROW_ALL))
            continue;
        vec_push(arena, &total.rows, *row);
        // A core type's scope is "all/cpu_core" beside those of tasks, and else the PMU alone.
        if (text_starts_with(row->key.scope, ROW_ALL "/"))
            vec_last(&total.rows)->key.scope += strlen(ROW_ALL "/");
    }
    return total;
}

bool result_counts_cpus(const struct result *result)
{
    return text_starts_with(result->coverage, "CPUs ");
}

bool division_is_task(enum division division)
{
    return division == BY_THREAD || division == BY_PROCESS;
}

const struct row *result_find(const struct result *result, enum identity identity)
{
    vec_each (row, &result->rows)
        if (row->traits.identity == identity)
            return row;
    return NULL;
}

// A function that ran has at least its number of calls.
static bool has_any_count(const struct result *result)
{
    vec_each (row, &result->rows)
        if (row->origin != ROW_FOOTER && status_has_value(row->status) && row->value != 0)
            return true;
    return false;
}

bool result_counted_anything(const struct result *result)
{
    if (result->within && !has_any_count(result))
        return false;
    // Some events can be sampled and not counted.
    if (result->profile && result->profile->hits && !result->profile->is_exact)
        return true;
    // Counting that was never switched on is no failure of xstat's, and neither are zeros that were left out.
    const struct row *elapsed = result_find(result, IDENTITY_WALL_TIME);
    const bool was_never_enabled = elapsed && elapsed->value == 0;
    size_t typed = 0;
    vec_each (row, &result->rows) {
        if (row->key.kind != ROW_EVENT || row->origin != ROW_REQUESTED)
            continue;
        if (status_has_value(row->status) || (row->status == STATUS_NOT_COUNTED && was_never_enabled))
            return true;
        typed++;
    }
    return typed < result->named.count || !typed;
}

const char *result_label_text(struct arena *arena, const struct result *result)
{
    string_vec pairs = {0};
    vec_each (label, &result->labels)
        vec_push(arena, &pairs, arena_printf(arena, "%s=%s", label->key, label->value));
    return pairs.count ? text_join(arena, &pairs, ", ", SIZE_MAX) : NULL;
}

const char *result_with_rank(struct arena *arena, const struct result *result, const char *title)
{
    return result->rank.is_known ? arena_printf(arena, "%s, %s", title, rank_text(arena, &result->rank))
                                 : title;
}

size_t result_command_of(const struct result *result, const struct row *row)
{
    // The longest that fits, since one command may be the start of another: "ls a" and "ls a/b".
    size_t found = NO_INDEX, longest = 0;
    for (size_t i = 0; i < result->command.count; i++) {
        const char *command = result->command.items[i], *scope = row->key.scope;
        const size_t length = strlen(command);
        if (length > longest && text_starts_with(scope, command) &&
            (!scope[length] || scope[length] == '/')) {
            found = i;
            longest = length;
        }
    }
    return found;
}

struct result result_of_command(struct arena *arena, const struct result *result, size_t command)
{
    struct result part = *result;
    part.command = (string_vec){.items = &result->command.items[command], .count = 1};
    part.rows = (row_vec){0};
    vec_each (row, &result->rows) {
        if (result_command_of(result, row) != command)
            continue;
        const char *rest = row->key.scope + strlen(part.command.items[0]);
        vec_push(arena, &part.rows, *row);
        vec_last(&part.rows)->key.scope = *rest ? rest + 1 : ROW_ALL;
    }
    return part;
}

void result_divide_by_command(struct arena *arena, struct result *result)
{
    result->division = BY_COMMAND;
    result->title = arena_printf(arena, "'%s'", text_join(arena, &result->command, "', '", SIZE_MAX));
    vec_each (row, &result->rows)
        row->display.perf_id = row->key.scope;
}
