// --report with several files: one result from each, merged.
#include <math.h>

#include "base/json_stream.h"
#include "base/text.h"
#include "cli/modes.h"
#include "cli/stored_input.h"
#include "merge/ranks.h"
#include "result/stored.h"
#include "tally/rows.h"

static bool read_only_result(struct json_stream *stream, struct arena *arena, struct result *result,
                             struct error *error)
{
    json_t *document = stored_input_next(stream, error);
    if (!document)
        return false;
    const bool is_suite = stored_is_suite(document);
    const bool is_valid = stored_from_json(arena, document, NULL, result, error);
    json_decref(document);
    if (is_suite)
        return fail(error, "%s holds a suite's results, which cannot be merged", stream->name);
    if (!is_valid)
        return within_context(error, "%s", stream->name);
    // The merger has more to say about intervals.
    if (isnan(result->time) && json_stream_has_more(stream)) {
        error_set(error, "%s holds several results, and a merge takes one from each file", stream->name);
        return remedy(error, "pick one with jq");
    }
    return true;
}

enum content { CONTENT_RESULT, CONTENT_EMPTY, CONTENT_UNREADABLE };

static enum content read_file(const struct output *output, const char *path, struct arena *arena,
                              struct result *result, struct error *error)
{
    struct json_stream stream;
    if (!stored_input_open(&stream, path, output, error))
        return CONTENT_UNREADABLE;
    enum content content = CONTENT_EMPTY;
    if (json_stream_has_more(&stream))
        content = read_only_result(&stream, arena, result, error) ? CONTENT_RESULT : CONTENT_UNREADABLE;
    json_stream_close(&stream);
    return content;
}

// A job that is killed leaves many bad files, so they are all named at once.
static bool refuse_unreadable(struct arena *arena, const string_vec *paths, struct error *error)
{
    enum { NAMED_MAX = 8 };
    const string_vec others = {.items = paths->items + 1, .count = paths->count - 1};
    const char *advice =
        error->remedy[0] ? arena_strdup(arena, error->remedy) : "leave it out to merge the other files";
    if (!others.count)
        return remedy(error, "%s", advice);
    return remedy(error, "%s\nalso unreadable: %s", advice, text_join(arena, &others, ", ", NAMED_MAX));
}

static bool add_files(struct invocation *invocation, struct merger *merger)
{
    const struct options *options = invocation->options;
    string_vec unreadable = {0};
    for (size_t i = 0; i < options->word_count; i++) {
        const char *path = options->words[i];
        struct arena arena = {0};
        struct result result;
        struct error later;
        const enum content content = read_file(&invocation->output, path, &arena, &result,
                                               unreadable.count ? &later : &invocation->error);
        if (content != CONTENT_RESULT)
            vec_push(options->arena, content == CONTENT_EMPTY ? &merger->empty_paths : &unreadable, path);
        if (unreadable.count || content == CONTENT_EMPTY)
            arena_free(&arena);
        else if (!merger_add(merger, path, &result, &arena, &invocation->error))
            return false;
    }
    if (unreadable.count)
        return refuse_unreadable(options->arena, &unreadable, &invocation->error);
    return merger->files.count || stored_input_fail_job(ranks_failure(merger), &invocation->error);
}

static bool show(struct invocation *invocation, struct result *result)
{
    struct error *error = &invocation->error;
    if (!order_check_name(&invocation->output.report.ordering, &result->rows, error))
        return false;
    rows_prune(&result->rows, invocation->options->hide_zeros);
    if (!output_result(&invocation->output, result, error))
        return false;
    if (result->failure)
        stored_input_fail_job(result->failure, error);
    if (!invocation->output.report.layout->has_notes)
        mode_write_remarks(invocation, result->notes);
    return !result->failure;
}

bool mode_merge(struct invocation *invocation)
{
    struct merger merger = {.arena = invocation->options->arena};
    bool is_merged = add_files(invocation, &merger);
    if (is_merged) {
        struct result result = merger_finish(&merger);
        is_merged = show(invocation, &result);
    }
    merger_free(&merger);
    return is_merged;
}
