#include "result/result.h"

#include "base/text.h"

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

bool result_counted_anything(const struct result *result)
{
    // Counting that was never switched on is no failure of xstat's, and neither are zeros that were left out.
    const struct row *elapsed = result_find_event(result, "duration_time");
    size_t typed = 0;
    vec_each (row, &result->rows) {
        if (row->kind != ROW_EVENT || row->origin != ORIGIN_TYPED)
            continue;
        if (status_has_value(row->status) ||
            (row->status == STATUS_NOT_COUNTED && elapsed && elapsed->value == 0))
            return true;
        typed++;
    }
    return typed < result->named.count || !typed;
}
