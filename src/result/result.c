#include "result/result.h"

#include <sys/utsname.h>

#include "base/text.h"
#include "machine/identity.h"

const char *status_name(enum status status)
{
    static const char *const names[] = {"counted",     "scaled",        "simulated",
                                        "not-counted", "not-supported", "denied"};
    return names[status];
}

const char *row_kind_name(enum row_kind kind)
{
    static const char *const names[] = {"event", "metric", "function"};
    return names[kind];
}

double_vec row_samples(const struct row *row)
{
    return row->samples.count ? row->samples : (double_vec){.items = (double *)&row->value, .count = 1};
}

static const char *letters_of(struct arena *arena, const char *context)
{
    for (unsigned bits = 0; bits < CONTEXT_NOT_IDLE * 2; bits++)
        if (text_equal(context_name(arena, bits), context))
            return context_letters(arena, bits);
    return context;
}

const char *row_label(struct arena *arena, const struct row *row)
{
    const char *label = row->name;
    if (row->kind == ROW_METRIC && !text_equal(row->context, "all"))
        label = arena_printf(arena, "%s:%s", label, letters_of(arena, row->context));
    if (!text_equal(row->scope, "all"))
        label = arena_printf(arena, "%s [%s]", label, row->scope);
    return row->cgroup ? arena_printf(arena, "%s in %s", label, row->cgroup) : label;
}

const struct row *result_find_event(const struct result *result, const char *name)
{
    vec_each (row, &result->rows)
        if (row->kind == ROW_EVENT && text_equal(row->name, name))
            return row;
    return NULL;
}

struct machine_facts result_describe_machine(struct machine *machine)
{
    struct utsname system = {0};
    uname(&system);
    return (struct machine_facts){
        .architecture = arena_strdup(machine->arena, system.machine),
        .kernel = arena_strdup(machine->arena, system.release),
        .cpu_model = identity_of(machine)->name,
        .cpu_id = identity_of(machine)->id,
        .cpus = topology_online(machine)->count,
    };
}
