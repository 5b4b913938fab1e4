#include "result/stored_suite.h"

#include "base/json_file.h"
#include "base/text.h"

void stored_suite_begin(struct json_writer *writer, const char *name)
{
    json_open(writer, NULL, '{');
    json_put_number(writer, "version", STORED_VERSION);
    json_put_string(writer, "suite", name);
}

static void write_result(struct json_writer *writer, const struct result *result)
{
    json_open(writer, NULL, '{');
    stored_write_members(writer, result);
    json_close(writer, '}');
}

void stored_suite_end(struct json_writer *writer, const struct stored_suite *suite)
{
    json_open(writer, "benchmarks", '[');
    vec_each (result, &suite->results)
        write_result(writer, result);
    json_close(writer, ']');
    json_close(writer, '}');
}

void stored_suite_write(FILE *out, const struct stored_suite *suite)
{
    struct json_writer writer = {.out = out, .broken_levels = suite->name ? 4 : 2};
    if (!suite->name) {
        write_result(&writer, suite->results.items);
        return;
    }
    stored_suite_begin(&writer, suite->name);
    stored_suite_end(&writer, suite);
}

static bool add_result(struct arena *arena, const json_t *document, struct stored_suite *suite,
                       struct error *error)
{
    struct result result;
    if (!stored_from_json(arena, document, NULL, &result, error))
        return false;
    if (suite->name && !result.name)
        return fail(error, "damaged: name is missing");
    const size_t count = suite->results.count;
    if (result.name && map_intern_string(arena, &suite->places, result.name, count) != count)
        return fail(error, "damaged: the name '%.100s' comes twice", result.name);
    vec_push(arena, &suite->results, result);
    return true;
}

static void add_failure(struct arena *arena, const json_t *benchmark, struct stored_suite *suite)
{
    const char *name = json_member_string(benchmark, "name"),
               *reason = json_member_string(benchmark, "reason");
    map_intern_string(arena, &suite->failed, name, 0);
    vec_push(arena, &suite->failures,
             {arena_strdup(arena, name), reason ? arena_strdup(arena, reason) : NULL});
}

bool stored_suite_from_json(struct arena *arena, const json_t *document, struct stored_suite *suite,
                            struct error *error)
{
    *suite = (struct stored_suite){0};
    if (!stored_is_suite(document))
        return add_result(arena, document, suite, error);
    const json_t *benchmarks = json_object_get(document, "benchmarks");
    const char *name = json_member_string(document, "suite");
    if (!stored_check_version(document, error))
        return false;
    if (!name || !json_is_array(benchmarks))
        return fail(error, "damaged: suite or benchmarks is missing or not valid");
    suite->name = arena_strdup(arena, name);
    for (size_t i = 0; i < json_array_size(benchmarks); i++) {
        const json_t *benchmark = json_array_get(benchmarks, i);
        const char *standing = json_member_string(benchmark, "standing");
        if (text_equal(standing, "failed") && json_member_string(benchmark, "name"))
            add_failure(arena, benchmark, suite);
        else if (!text_equal(standing, "gone") && !add_result(arena, benchmark, suite, error))
            return within_context(error, "benchmarks[%zu]", i);
    }
    return true;
}

static bool read_suite(struct arena *arena, const json_t *document, void *suite, struct error *error)
{
    return stored_suite_from_json(arena, document, suite, error);
}

bool stored_suite_load(struct arena *arena, const char *path, struct stored_suite *suite, struct error *error)
{
    return stored_read_file(arena, path, read_suite, suite, error);
}

bool stored_suite_has_failed(const struct stored_suite *suite, const char *name)
{
    return map_find_string(&suite->failed, name) != NO_INDEX;
}

const struct result *stored_suite_find(const struct stored_suite *suite, const char *name)
{
    const size_t place = map_find_string(&suite->places, name);
    return place == NO_INDEX ? NULL : &suite->results.items[place];
}
