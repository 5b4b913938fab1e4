// Takes each file's numbers. Most files have the texts of an earlier one, and their memory is freed at once.
#include "merge/merge.h"

#include "base/text.h"
#include "merge/admit.h"
#include "merge/older.h"

static bool have_same_recipe(const struct recipe *a, const struct recipe *b)
{
    if (!a || !b)
        return a == b;
    if (!text_equal(a->steps, b->steps) || a->inputs.count != b->inputs.count)
        return false;
    for (size_t i = 0; i < a->inputs.count; i++)
        if (!text_equal(a->inputs.items[i].event, b->inputs.items[i].event) ||
            a->inputs.items[i].merging != b->inputs.items[i].merging)
            return false;
    return true;
}

static bool is_like(const struct row *row, const struct row *like)
{
    return like && text_equal(row->unit, like->unit) && text_equal(row->key.context, like->key.context) &&
           text_equal(row->definition, like->definition) &&
           text_equal(row->display.perf_name, like->display.perf_name) &&
           row->display.follows_event == like->display.follows_event &&
           row->traits.merging == like->traits.merging && have_same_recipe(row->recipe, like->recipe);
}

static const struct addend *addends_of(struct arena *arena, const struct row *row)
{
    if (!row->recipe)
        return arena_copy(arena, &(struct addend){row->value, row->status}, 1, sizeof(struct addend));
    const struct recipe *recipe = row->recipe;
    struct addend *addends = arena_array(arena, struct addend, recipe->inputs.count);
    for (size_t i = 0; i < recipe->inputs.count; i++)
        addends[i] = (struct addend){recipe->inputs.items[i].value, recipe->inputs.items[i].status};
    return addends;
}

// `previous` is the figure of the row before it, or NO_INDEX.
static struct entry entry_of(struct merger *merger, const struct row *row, struct row_id id, size_t previous)
{
    const size_t next = merger->figures.count;
    const size_t place = map_intern(merger->arena, &merger->figure_places, id.bytes, id.size, next);
    if (place == next)
        vec_push(merger->arena, &merger->figures,
                 {.first = row, .follows_event = row->display.follows_event && previous + 1 == place});
    struct merge_figure *figure = &merger->figures.items[place];
    if (!is_like(row, figure->latest))
        figure->latest = is_like(row, figure->first) ? figure->first : row;
    return (struct entry){
        .like = figure->latest,
        .figure = place,
        .value = row->value,
        .noise_percent = row->noise_percent,
        .running_percent = row->running_percent,
        .run_time = row->display.run_time,
        .places = row->display.places,
        .share_percent = row->display.share_percent,
        .status = row->status,
        .alarm = row->display.alarm,
        .addends = addends_of(merger->arena, row),
    };
}

// Returns whether an entry points at one of the result's own rows.
static bool take_rows(struct merger *merger, struct merge_file *file, struct result *result,
                      struct arena *scratch)
{
    const struct row_id *ids = row_ids(scratch, &result->rows);
    bool is_pointed_at = false;
    file->entries.items = arena_array(merger->arena, struct entry, result->rows.count);
    file->entries.capacity = result->rows.count;
    for (size_t i = 0, previous = NO_INDEX; i < result->rows.count; i++) {
        struct row *row = &result->rows.items[i];
        if (row->key.kind == ROW_FUNCTION)
            continue;
        if (row->key.kind == ROW_EVENT)
            row->recipe = NULL; // only a damaged file has one, and its addends would not be the event's
        const struct entry entry = entry_of(merger, row, ids[i], previous);
        is_pointed_at |= entry.like == row;
        previous = entry.figure;
        vec_push(merger->arena, &file->entries, entry);
    }
    return is_pointed_at;
}

static void take_notes(struct merger *merger, const char *path, const string_vec *notes)
{
    vec_each (text, notes) {
        const size_t place =
            map_intern_string(merger->arena, &merger->note_places, *text, merger->notes.count);
        if (place == merger->notes.count)
            vec_push(merger->arena, &merger->notes,
                     {.text = arena_strdup(merger->arena, *text), .first_path = path});
        merger->notes.items[place].files++;
    }
}

static bool has_label(const struct result *result, const struct label *wanted)
{
    vec_each (label, &result->labels)
        if (text_equal(label->key, wanted->key))
            return text_equal(label->value, wanted->value);
    return false;
}

static void keep_if_equal(const char **common, const char *other, const char *otherwise)
{
    if (!text_equal(*common, other))
        *common = otherwise;
}

static void narrow_common(struct merger *merger, const struct result *result)
{
    struct result *common = &merger->common;
    struct machine_facts *machine = &common->machine;
    merger->commands_differ |= !text_equal(common->title, result->title);
    merger->cpus_differ |= !text_equal(machine->cpu_id, result->machine.cpu_id);
    merger->has_means |= result->runs > 1;
    merger->has_functions |= result->profile || result->functions;
    keep_if_equal(&common->host, result->host, NULL);
    keep_if_equal(&common->name, result->name, NULL);
    keep_if_equal(&common->input, result->input, NULL);
    keep_if_equal(&machine->kernel, result->machine.kernel, "several");
    keep_if_equal(&machine->cpu_model, result->machine.cpu_model, "several");
    keep_if_equal(&machine->cpu_id, result->machine.cpu_id, "several");
    if (machine->cpus != result->machine.cpus)
        machine->cpus = 0;
    if (result->started < common->started)
        common->started = result->started;
    size_t kept = 0;
    vec_each (label, &common->labels)
        if (has_label(result, label))
            common->labels.items[kept++] = *label;
    common->labels.count = kept;
}

static const char *copy_or_null(struct arena *arena, const char *text)
{
    return text ? arena_strdup(arena, text) : NULL;
}

// Returns whether the result's memory is still needed.
static bool take_file(struct merger *merger, const char *path, struct result *result, struct arena *scratch)
{
    struct arena *arena = merger->arena;
    const bool is_first = !merger->files.count;
    struct merge_file file = {
        .facts = {.path = path,
                  .host = copy_or_null(arena, result->host),
                  .rank = result->rank,
                  .failure = copy_or_null(arena, result->failure)},
        .period = result->period,
        .coverage = arena_strdup(arena, result->coverage),
    };
    file.facts.rank.job = copy_or_null(arena, result->rank.job);
    if (is_first)
        merger->common = *result;
    narrow_common(merger, result);
    take_notes(merger, path, result->notes);
    const bool is_pointed_at = take_rows(merger, &file, result, scratch);
    vec_push(arena, &merger->files, file);
    return is_first || is_pointed_at;
}

bool merger_add(struct merger *merger, const char *path, struct result *result, struct arena *arena,
                struct error *error)
{
    struct arena scratch = {0};
    const bool is_admitted = admit_file(merger, path, result, &scratch, error);
    older_complete(arena, result);
    if (is_admitted && take_file(merger, path, result, &scratch))
        vec_push(merger->arena, &merger->kept, *arena);
    else
        arena_free(arena);
    arena_free(&scratch);
    return is_admitted;
}

void merger_free(struct merger *merger)
{
    vec_each (arena, &merger->kept)
        arena_free(arena);
}
