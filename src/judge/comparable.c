#include "judge/comparable.h"

#include <ctype.h>
#include <linux/perf_event.h>
#include <string.h>

#include "base/text.h"
#include "event/builtin.h"
#include "metrics/builtin.h"

static const char *differs(struct arena *arena, const char *field, const char *before, const char *after,
                           const char *if_none)
{
    return text_equal(before, after)
               ? NULL
               : arena_printf(arena, "the %s differs: '%s' in the baseline, '%s' now", field,
                              before ? before : if_none, after ? after : if_none);
}

const char *comparable_sides(struct arena *arena, const struct result *base, const struct result *other)
{
    const char *obstacle = differs(arena, "source (machine.simulator)", base->machine.simulator,
                                   other->machine.simulator, "none: real counters");
    if (obstacle && !other->machine.simulator)
        return arena_printf(arena, "%s; add --simulate", obstacle);
    obstacle = obstacle ? obstacle
                        : differs(arena, "machine.architecture", base->machine.architecture,
                                  other->machine.architecture, "");
    obstacle = obstacle ? obstacle
                        : differs(arena, "coverage (request.coverage)", base->coverage, other->coverage, "");
    return obstacle ? obstacle
                    : differs(arena, "function (request.within)", base->within, other->within,
                              "the whole command");
}

// Things that a program does, rather than how the CPU takes them. A stored row has only its name to go by.
static bool is_independent_of_cpu(struct arena *arena, const struct row *row)
{
    if (row->status == STATUS_SIMULATED)
        return true;
    const size_t length = strcspn(row->name, ":");
    struct builtin_event builtin;
    if (builtin_find(arena, arena_strndup(arena, row->name, length), &builtin))
        return builtin.source == SOURCE_PEAK_MEMORY ||
               (builtin.type == PERF_TYPE_SOFTWARE &&
                !builtin_is_clock(&(struct attr){.type = builtin.type, .config = {builtin.config}}));
    const char *rest = row->name + length;
    const bool is_tracepoint = islower((unsigned char)row->name[0]) && !strpbrk(row->name, "/.") && *rest &&
                               rest[1 + strspn(rest + 1, MODIFIER_LETTERS)];
    return row->kind == ROW_EVENT &&
           (is_tracepoint || text_starts_with(row->name, "calls:") || text_starts_with(row->name, "mem:"));
}

const char *comparable_rows(struct arena *arena, const struct result *base, const struct row *base_row,
                            const struct result *other, const struct row *other_row)
{
    const char *obstacle = differs(arena, "context", base_row->context, other_row->context, "");
    obstacle = obstacle ? obstacle : differs(arena, "unit", base_row->unit, other_row->unit, "");
    if (!obstacle && (base_row->status == STATUS_SIMULATED) != (other_row->status == STATUS_SIMULATED))
        return differs(arena, "source (status)", status_name(base_row->status),
                       status_name(other_row->status), "");
    if (obstacle || is_independent_of_cpu(arena, base_row))
        return obstacle;
    obstacle = differs(arena, "CPU model (machine.cpu_model)", base->machine.cpu_model,
                       other->machine.cpu_model, "");
    return obstacle ? obstacle
                    : differs(arena, "CPU model (machine.cpu_id)", base->machine.cpu_id,
                              other->machine.cpu_id, "");
}

// Less of any event is better. Of a metric nothing is assumed.
enum preference comparable_preference(const struct row *row)
{
    const struct metric_definition *definition = row->definition;
    if (row->kind == ROW_EVENT || text_ends_with(row->name, "_per_call"))
        return PREFER_LOWER;
    for (const struct metric_definition *builtin = builtin_metrics; !definition && builtin->name; builtin++)
        if (text_equal(builtin->name, row->name))
            definition = builtin;
    if (definition && definition->higher_is_better)
        return PREFER_HIGHER;
    return definition && definition->alarms[0] > 0 ? PREFER_LOWER : PREFER_NEITHER;
}
