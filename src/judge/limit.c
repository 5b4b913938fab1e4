#include "judge/limit.h"

#include <string.h>

#include "base/map.h"
#include "base/text.h"
#include "event/builtin.h"

static bool suggest_forms(struct error *error)
{
    return remedy(error,
                  "write +2%% or -5%% for a change from the baseline, or a level: 100ms, 50MB, 2.5M, or "
                  "a plain number in the figure's own unit");
}

static bool parse_bound(struct arena *arena, const char *option, struct limit *limit, struct error *error)
{
    const char *bound = limit->bound_text;
    limit->is_relative = text_ends_with(bound, "%");
    if (!quantity_parse(arena_strndup(arena, bound, strlen(bound) - limit->is_relative), &limit->typed,
                        error)) {
        error_add_prefix(error, "%s: '%.40s' is not a limit", option, bound);
        return *error->remedy ? false : suggest_forms(error);
    }
    limit->bound = (double)limit->typed.number;
    const bool has_sign = strchr("+-", bound[0]), has_unit = limit->typed.unit;
    if (limit->is_relative && has_unit)
        error_set(error, "%s: '%.40s' has two units", option, bound);
    else if (limit->is_relative ? !has_sign && limit->bound != 0 : has_sign && has_unit)
        error_set(error, "%s: '%.40s' could be a change or a level", option, bound);
    else
        return true;
    return suggest_forms(error);
}

bool limit_parse(struct arena *arena, const char *text, bool is_max, struct limit *limit, struct error *error)
{
    text = text_skip_bom(text);
    const char *option = is_max ? "--max" : "--min", *equals = strrchr(text, '=');
    *limit = (struct limit){.name = text_trim(arena, text, equals ? (size_t)(equals - text) : 0),
                            .is_max = is_max};
    if (!equals || !*limit->name) {
        error_set(error, "%s takes NAME=LIMIT", option);
        error_set_remedy(error, "for example: %s", is_max ? "--max instructions=+2%" : "--min ipc=-5%");
        return point_at(error, text, 0);
    }
    limit->bound_text = text_trim(arena, equals + 1, strlen(equals + 1));
    if (parse_bound(arena, option, limit, error))
        return true;
    return point_at(error, text, (size_t)(equals + 1 - text));
}

bool limit_in_unit(const struct limit *limit, const char *unit, struct limit *converted, struct error *error)
{
    *converted = *limit;
    return !limit->typed.unit || quantity_convert(limit->typed, unit, &converted->bound, error);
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
    if (row->key.kind == ROW_FUNCTION)
        return false;
    if (text_equal(limit->name, row->key.name) || text_equal(limit->name, row->key.shared_name))
        return true;
    if (limit->is_default)
        return false;
    struct arena scratch = {0};
    const char *wanted = usual_spelling(&scratch, limit->name);
    // An event that was counted in one context only goes by that name too.
    const char *in_context = row_name_with_context(&scratch, &row->key);
    const bool covers =
        text_equal(wanted, usual_spelling(&scratch, row->key.name)) ||
        (row->key.shared_name && text_equal(wanted, usual_spelling(&scratch, row->key.shared_name))) ||
        text_equal(wanted, usual_spelling(&scratch, in_context));
    arena_free(&scratch);
    return covers;
}

const char *limit_asks_more(struct arena *arena, const struct limit *limit, const struct row *row)
{
    // A default limit on an event of the default set is xstat's own choice of what can be had.
    if (!row->traits.lacks_kernel || (limit->is_default && row->origin != ROW_REQUESTED))
        return NULL;
    struct row whole = *row;
    whole.key.context = ROW_ALL;
    if (!limit_covers(limit, &whole))
        return NULL;
    return arena_printf(arena, "only user space could be counted; to judge that part, write %s",
                        row_name_with_context(arena, &row->key));
}

limit_vec limit_levels(struct arena *arena, const limit_vec *limits)
{
    limit_vec levels = {0};
    vec_each (limit, limits)
        if (!limit->is_relative)
            vec_push(arena, &levels, *limit);
    return levels;
}

static const char *main_event_of_default_set(const struct result *baseline)
{
    const struct row *instructions = result_find(baseline, IDENTITY_INSTRUCTIONS);
    if (instructions && status_has_value(instructions->status))
        return instructions->key.name;
    const struct row *clock = result_find(baseline, IDENTITY_CPU_CLOCK);
    return clock ? clock->key.name : "task-clock";
}

limit_vec limit_defaults(struct arena *arena, const struct result *baseline)
{
    const char *main_event = main_event_of_default_set(baseline);
    const string_vec names =
        baseline->named.count ? baseline->named : (string_vec){.items = &main_event, .count = 1};
    limit_vec limits = {0};
    struct map seen = {0};
    vec_each (name, &names)
        if (map_add_string(arena, &seen, *name))
            vec_push(arena, &limits,
                     {*name, "+2%", 2, .is_max = true, .is_relative = true, .is_default = true});
    return limits;
}
