#include "report/timeline.h"

enum { NOTES_MAX = 64 };

static const char *copy_of(struct arena *arena, const char *text)
{
    return text ? arena_strdup(arena, text) : NULL;
}

static struct timeline *timeline_new(const struct result *result)
{
    struct timeline *timeline = calloc(1, sizeof *timeline);
    if (!timeline)
        arena_out_of_memory();
    struct arena *arena = timeline->notes.arena = &timeline->arena;
    timeline->per_slot = 1;
    timeline->is_of_runs = isnan(result->time);
    timeline->first = timeline->is_of_runs ? 1 : result->time;
    timeline->header = (struct result){
        .started = result->started,
        .host = copy_of(arena, result->host),
        .rank = {.is_known = result->rank.is_known, .number = result->rank.number, .size = result->rank.size},
        .name = copy_of(arena, result->name),
        .title = copy_of(arena, result->title),
        .within = copy_of(arena, result->within),
        .machine = {.cpu_model = copy_of(arena, result->machine.cpu_model),
                    .simulator = copy_of(arena, result->machine.simulator)},
        .notes = &timeline->notes.lines,
        .time = NAN,
    };
    vec_each (label, &result->labels)
        vec_push(arena, &timeline->header.labels, {copy_of(arena, label->key), copy_of(arena, label->value)});
    return timeline;
}

static void halve(struct timeline *timeline)
{
    vec_each (figure, &timeline->figures) {
        for (size_t i = 0; i < TIMELINE_SLOTS / 2; i++)
            figure->slots[i] = span_join(figure->slots[2 * i], figure->slots[2 * i + 1]);
        for (size_t i = TIMELINE_SLOTS / 2; i < TIMELINE_SLOTS; i++)
            figure->slots[i] = (struct span){0};
    }
    for (size_t i = 0; i < TIMELINE_SLOTS / 2; i++)
        timeline->ends[i] = timeline->ends[2 * i + 1];
    timeline->per_slot *= 2;
}

// NULL if it is new and there is no room.
static struct timeline_figure *figure_of(struct timeline *timeline, const struct row *row, struct row_id id)
{
    struct arena *arena = &timeline->arena;
    const size_t index = map_find(&timeline->by_id, id.bytes, id.size);
    if (index != NO_INDEX)
        return &timeline->figures.items[index];
    if (timeline->figures.count == TIMELINE_FIGURES)
        return NULL;
    map_intern(arena, &timeline->by_id, id.bytes, id.size, timeline->figures.count);
    vec_push(arena, &timeline->figures,
             {copy_of(arena, row_label(arena, &row->key)), copy_of(arena, row->unit), row->traits.dimension,
              STATUS_COUNTED, STATUS_NOT_COUNTED, arena_array(arena, struct span, TIMELINE_SLOTS)});
    return vec_last(&timeline->figures);
}

static void add_value(struct timeline_figure *figure, size_t slot, const struct row *row)
{
    if (!status_has_value(row->status)) {
        figure->absence = row->status;
        return;
    }
    figure->status = status_worse(figure->status, row->status);
    figure->slots[slot] = span_with(figure->slots[slot], row->value);
}

static void add_figures(struct timeline *timeline, const row_vec *rows)
{
    struct arena scratch = {0};
    const struct row_id *ids = row_ids(&scratch, rows);
    size_t left_out = 0;
    for (size_t i = 0; i < rows->count; i++) {
        if (rows->items[i].key.kind == ROW_FUNCTION || row_is_implied_rate(&rows->items[i]))
            continue;
        left_out += !figure_of(timeline, &rows->items[i], ids[i]);
    }
    timeline->left_out = MAX(timeline->left_out, left_out);
    arena_free(&scratch);
}

static void add_rows(struct timeline *timeline, size_t slot, const row_vec *rows, const row_vec *shown)
{
    add_figures(timeline, shown);
    struct arena scratch = {0};
    const struct row_id *ids = row_ids(&scratch, rows);
    for (size_t i = 0; i < rows->count; i++) {
        const size_t index = map_find(&timeline->by_id, ids[i].bytes, ids[i].size);
        if (index < timeline->figures.count)
            add_value(&timeline->figures.items[index], slot, &rows->items[i]);
    }
    arena_free(&scratch);
}

struct timeline *timeline_add(struct timeline *timeline, const struct result *result, const row_vec *shown)
{
    if (!timeline)
        timeline = timeline_new(result);
    if (timeline->results == TIMELINE_SLOTS * timeline->per_slot)
        halve(timeline);
    const size_t slot = timeline->results++ / timeline->per_slot;
    timeline->ends[slot] = timeline->is_of_runs ? (double)timeline->results : result->time;
    // A run that was cut short is not like the others.
    if (!result->failure)
        add_rows(timeline, slot, &result->rows, shown);
    else if (!timeline->header.failure)
        timeline->header.failure = copy_of(&timeline->arena, result->failure);
    vec_each (note, result->notes)
        if (timeline->notes.lines.count < NOTES_MAX &&
            map_find_string(&timeline->notes.seen, *note) == NO_INDEX)
            notes_add(&timeline->notes, "%s", *note);
    return timeline;
}

size_t timeline_slots(const struct timeline *timeline)
{
    return (timeline->results + timeline->per_slot - 1) / timeline->per_slot;
}

void timeline_free(struct timeline *timeline)
{
    if (timeline)
        arena_free(&timeline->arena);
    free(timeline);
}
