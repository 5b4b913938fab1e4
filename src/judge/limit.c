#include "judge/limit.h"

#include <string.h>

#include "base/text.h"
#include "event/builtin.h"

bool limit_parse(struct arena *arena, const char *text, bool is_max, struct limit *limit, struct error *error)
{
    text = text_skip_bom(text);
    const char *option = is_max ? "--max" : "--min", *equals = strrchr(text, '=');
    *limit = (struct limit){.name = text_trim(arena, text, equals ? (size_t)(equals - text) : 0),
                            .is_max = is_max};
    if (!equals || !*limit->name)
        return fail(error, "%s takes NAME=LIMIT", option) ||
               remedy(error, "for example: %s", is_max ? "--max instructions=+2%" : "--min ipc=-5%") ||
               point_at(error, text, 0);
    const char *bound = limit->bound_text = text_trim(arena, equals + 1, strlen(equals + 1));
    limit->is_relative = text_ends_with(bound, "%");
    if (!text_to_double(text_trim(arena, bound, strlen(bound) - limit->is_relative), &limit->bound))
        error_set(error, "%s: '%.40s' is not a limit", option, bound);
    else if (limit->is_relative && !strchr("+-", bound[0]) && limit->bound != 0)
        error_set(error, "%s: '%.40s' could be a change or a level", option, bound);
    else
        return true;
    return remedy(error, "write +2%% or -5%% for a change from the baseline, or a plain number (1500, 2.5e6) "
                         "in the figure's own unit") ||
           point_at(error, text, (size_t)(equals + 1 - text));
}

// "faults:u" becomes "page-faults:u".
static const char *usual_spelling(struct arena *arena, const char *name)
{
    const size_t length = strcspn(name, ":");
    struct builtin_event builtin;
    const char *stem = arena_strndup(arena, name, length);
    return arena_printf(arena, "%s%s",
                        text_lower(arena, builtin_find(arena, stem, &builtin) ? builtin.name : stem),
                        name + length);
}

bool limit_covers(const struct limit *limit, const struct row *row)
{
    if (text_equal(limit->name, row->name) || limit->is_default)
        return row->kind != ROW_FUNCTION && text_equal(limit->name, row->name);
    struct arena scratch = {0};
    // An event that was counted in one context only goes by that name too.
    const struct row in_context = {
        .kind = ROW_METRIC, .name = row->name, .context = row->context, .scope = "all"};
    const char *wanted = usual_spelling(&scratch, limit->name);
    const bool covers = text_equal(wanted, usual_spelling(&scratch, row->name)) ||
                        text_equal(wanted, usual_spelling(&scratch, row_label(&scratch, &in_context)));
    arena_free(&scratch);
    return covers && row->kind != ROW_FUNCTION;
}

limit_vec limit_defaults(struct arena *arena, const struct result *baseline)
{
    string_vec names = baseline->named;
    if (!names.count) {
        const struct row *instructions = result_find_event(baseline, "instructions");
        const char *clock = result_find_event(baseline, "cpu-clock") ? "cpu-clock" : "task-clock";
        vec_push(arena, &names,
                 instructions && status_has_value(instructions->status) ? "instructions" : clock);
    }
    limit_vec limits = {0};
    struct map seen = {0};
    vec_each (name, &names)
        if (map_intern_string(arena, &seen, *name, limits.count) == limits.count)
            vec_push(arena, &limits,
                     {*name, "+2%", 2, .is_max = true, .is_relative = true, .is_default = true});
    return limits;
}
