#include "result/stored.h"

#include <malloc.h>
#include <math.h>
#include <sys/param.h>

#include "base/json_file.h"
#include "base/text.h"
#include "event/builtin.h"

// Reads one object's members, and remembers the first that is wrong.
struct reader {
    struct arena *arena;
    const json_t *object;
    const char *bad_key;
};

static void reject(struct reader *reader, const char *key)
{
    reader->bad_key = reader->bad_key ? reader->bad_key : key;
}

static const char *optional_string(struct reader *reader, const char *key)
{
    const json_t *value = json_object_get(reader->object, key);
    if (value && !json_is_null(value) && !json_is_string(value))
        reject(reader, key);
    return json_is_string(value) ? arena_strdup(reader->arena, json_string_value(value)) : NULL;
}

static const char *string(struct reader *reader, const char *key)
{
    const char *text = optional_string(reader, key);
    if (!text)
        reject(reader, key);
    return text ? text : "";
}

static double as_number(struct reader *reader, const json_t *value, const char *key)
{
    if (!json_is_null(value) && !(json_is_number(value) && fabs(json_number_value(value)) < 1e100))
        reject(reader, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static double number(struct reader *reader, const char *key)
{
    return as_number(reader, json_object_get(reader->object, key), key);
}

static string_vec strings(struct reader *reader, const char *key)
{
    const json_t *array = json_object_get(reader->object, key);
    string_vec list = {0};
    if (!json_is_array(array))
        reject(reader, key);
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        if (!text)
            reject(reader, key);
        vec_push(reader->arena, &list, arena_strdup(reader->arena, text ? text : ""));
    }
    return list;
}

static double_vec read_samples(struct reader *reader)
{
    const json_t *array = json_object_get(reader->object, "samples");
    const size_t count = json_array_size(array);
    const double_vec samples = {arena_array(reader->arena, double, count), count, count};
    if (!count)
        reject(reader, "samples");
    for (size_t i = 0; i < count; i++)
        samples.items[i] = as_number(reader, json_array_get(array, i), "samples");
    return samples;
}

static void read_names(struct reader *reader, struct row *row)
{
    const char *kind = string(reader, "kind"), *status = string(reader, "status");
    while (row->kind < ROW_FUNCTION && !text_equal(kind, row_kind_name(row->kind)))
        row->kind++;
    while (row->status < STATUS_DENIED && !text_equal(status, status_name(row->status)))
        row->status++;
    if (!text_equal(kind, row_kind_name(row->kind)))
        reject(reader, "kind");
    if (!text_equal(status, status_name(row->status)) || status_has_value(row->status) == isnan(row->value))
        reject(reader, "status");
}

static struct row read_row(struct reader *reader)
{
    struct row row = {.origin = ORIGIN_DEFAULT, .share_percent = NAN};
    row.name = row.perf_name = string(reader, "name");
    row.scope = row.unit_id = string(reader, "scope");
    row.cgroup = optional_string(reader, "cgroup");
    row.context = string(reader, "context");
    row.unit = string(reader, "unit");
    row.value = number(reader, "value");
    row.noise_percent = number(reader, "noise_percent");
    row.running_percent = number(reader, "running_percent");
    row.samples = read_samples(reader);
    read_names(reader, &row);
    struct builtin_event builtin;
    if (builtin_find(reader->arena, row.name, &builtin) && builtin.source != SOURCE_KERNEL)
        row.origin = ORIGIN_FOOTER;
    return row;
}

static bool check(const struct reader *reader, const char *path, struct error *error)
{
    return !reader->bad_key || fail(error, "damaged: %s%s is missing or not valid", path, reader->bad_key) ||
           remedy(error, "restore the file, or measure again with --save");
}

static bool read_rows(struct arena *arena, const json_t *rows, struct result *result, struct error *error)
{
    if (!json_is_array(rows))
        return check(&(struct reader){.bad_key = "rows"}, "", error);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct reader reader = {arena, json_array_get(rows, i), NULL};
        const struct row row = read_row(&reader);
        if (reader.bad_key)
            return check(&reader, arena_printf(arena, "rows[%zu].", i), error);
        if (row.kind != ROW_FUNCTION)
            vec_push(arena, &result->rows, row);
        result->runs = MAX(result->runs, row.samples.count);
    }
    return true;
}

static bool read_machine(struct arena *arena, const json_t *object, struct machine_facts *machine,
                         struct error *error)
{
    struct reader reader = {arena, object, NULL};
    machine->architecture = string(&reader, "architecture");
    machine->kernel = string(&reader, "kernel");
    machine->cpu_model = string(&reader, "cpu_model");
    machine->cpu_id = string(&reader, "cpu_id");
    machine->simulator = optional_string(&reader, "simulator");
    const double cpus = number(&reader, "cpus");
    machine->cpus = cpus >= 0 && cpus <= CPUSET_MAX_CPUS ? (size_t)cpus : 0;
    return check(&reader, "machine.", error);
}

static bool read_request(struct arena *arena, const json_t *object, struct result *result,
                         struct error *error)
{
    struct reader reader = {arena, object, NULL};
    result->options = strings(&reader, "options");
    result->named = strings(&reader, "events");
    result->coverage = string(&reader, "coverage");
    result->within = optional_string(&reader, "within");
    return check(&reader, "request.", error);
}

bool stored_from_json(struct arena *arena, const json_t *document, struct result *result, struct error *error)
{
    const json_t *version = json_object_get(document, "version");
    if (json_number_value(version) > STORED_VERSION)
        return fail(error, "its format is version %g, and this xstat reads up to version %d",
                    json_number_value(version), STORED_VERSION) ||
               remedy(error, "upgrade xstat, or measure again with --save");
    if (json_number_value(version) != STORED_VERSION)
        return fail(error, "not a result of xstat: its version is missing or not valid") ||
               remedy(error, "make one with --save FILE");
    struct reader reader = {arena, document, NULL};
    string_vec *notes = arena_new(arena, string_vec);
    *notes = strings(&reader, "notes");
    *result = (struct result){.command = strings(&reader, "command"), .notes = notes, .time = NAN};
    return check(&reader, "", error) &&
           read_machine(arena, json_object_get(document, "machine"), &result->machine, error) &&
           read_request(arena, json_object_get(document, "request"), result, error) &&
           read_rows(arena, json_object_get(document, "rows"), result, error);
}

bool stored_load(struct arena *arena, const char *path, struct result *result, struct error *error)
{
    json_t *document = json_file_load(path, error);
    const bool valid =
        document && (stored_from_json(arena, document, result, error) || within_context(error, "%s", path));
    json_decref(document);
    malloc_trim(0); // or the command would inherit the parser's memory, as part of its peak
    return valid;
}
