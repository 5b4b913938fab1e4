#include "cli/limit_names.h"

#include "base/text.h"
#include "metrics/metric.h"

// Two are the same figure if both texts are equal.
struct named_figure {
    struct row_key key;
    const char *description; // for the message
    const char *details;
    const char *unit;
};

typedef VEC(struct named_figure) named_figure_vec;

static bool refuse(const struct limit *limit, const struct named_figure *a, const struct named_figure *b,
                   struct error *error)
{
    const char *option = limit->is_max ? "--max" : "--min";
    error_set(error, "%s %.100s: two different figures have that name, %.100s and %.100s", option,
              limit->name, a->description,
              text_equal(a->description, b->description) ? "another" : b->description);
    return remedy(error, "give one of them another name, with name= or in --metric");
}

static bool check_unit(const struct limit *limit, const struct named_figure *figure, struct error *error)
{
    struct limit converted;
    if (limit_in_unit(limit, figure->unit, &converted, error))
        return true;
    return within_context(error, "%s %.100s=%.40s", limit->is_max ? "--max" : "--min", limit->name,
                          limit->bound_text);
}

static bool check_limit(const struct limit *limit, const named_figure_vec *figures, struct error *error)
{
    const struct named_figure *first = NULL;
    vec_each (figure, figures) {
        if (!limit_covers(limit, &(struct row){.key = figure->key}))
            continue;
        if (!first)
            first = figure;
        if (!text_equal(first->description, figure->description) ||
            !text_equal(first->details, figure->details))
            return refuse(limit, first, figure, error);
    }
    return !first || check_unit(limit, first, error);
}

static bool check_limits(const limit_vec *limits, const named_figure_vec *figures, struct error *error)
{
    vec_each (limit, limits)
        if (!check_limit(limit, figures, error))
            return false;
    return true;
}

static struct named_figure figure_of_event(struct arena *arena, const struct event *event)
{
    const struct attr *attr = &event->encodings.items[0].attr;
    const char *details = arena_printf(arena, "%u %u %s", attr->type, event->modifiers.context,
                                       event->filter ? event->filter : "");
    for (size_t i = 0; i < LENGTH(attr->config); i++)
        details = arena_printf(arena, "%s %jx", details, (uintmax_t)attr->config[i]);
    return (struct named_figure){
        .key = {.kind = ROW_EVENT,
                .name = event->name,
                .context = context_name(arena, event->modifiers.context)},
        .description = arena_printf(arena, "the event %s", event->id),
        .details = details,
        .unit = event->unit,
    };
}

// A metric is one figure in all of its contexts, and on all core types.
static struct named_figure figure_of_metric(struct arena *arena, const struct metric *metric)
{
    return (struct named_figure){
        .key = {.kind = ROW_METRIC, .name = metric->name, .context = context_name(arena, metric->context)},
        .description =
            arena_printf(arena, "%s metric %s", metric->definition->from_user ? "your" : "the", metric->name),
        .unit = metric->definition->unit,
    };
}

static named_figure_vec figures_of_plan(struct arena *arena, const struct plan *plan)
{
    named_figure_vec figures = {0};
    vec_each (event, plan->events)
        if (event->origin != ORIGIN_HIDDEN)
            vec_push(arena, &figures, figure_of_event(arena, event));
    vec_each (metric, plan->metrics)
        vec_push(arena, &figures, figure_of_metric(arena, metric));
    return figures;
}

bool limit_names_check_plan(struct arena *arena, const limit_vec *limits, const struct plan *plan,
                            struct error *error)
{
    const named_figure_vec figures = figures_of_plan(arena, plan);
    return check_limits(limits, &figures, error);
}

row_vec limit_names_of_plan(struct arena *arena, const struct plan *plan)
{
    const named_figure_vec figures = figures_of_plan(arena, plan);
    row_vec rows = {0};
    vec_each (figure, &figures)
        vec_push(arena, &rows, {.key = figure->key});
    return rows;
}

bool limit_names_check_side(struct arena *arena, const limit_vec *limits, const struct side *side,
                            struct error *error)
{
    named_figure_vec figures = {0};
    vec_each (row, &side->result->rows) {
        const char *kind = row->key.kind == ROW_EVENT ? "an event" : "a metric";
        vec_push(arena, &figures,
                 {.key = row->key,
                  .description = *row->unit ? arena_printf(arena, "%s in %s", kind, row->unit) : kind,
                  .details = row->key.shared_name ? row->definition : NULL,
                  .unit = row->unit});
    }
    if (!check_limits(limits, &figures, error))
        return within_context(error, "%s", side->name);
    return true;
}
