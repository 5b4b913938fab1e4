#include "result/merged.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "result/codec.h"

const char *rank_text(struct arena *arena, const struct rank *rank)
{
    if (!rank->is_known)
        return NULL;
    const char *text = arena_printf(arena, "rank %ju", (uintmax_t)rank->number);
    return rank->size ? arena_printf(arena, "%s of %ju", text, (uintmax_t)rank->size) : text;
}

double period_now(void)
{
    return (double)clock_read_ns(CLOCK_REALTIME) / NS_PER_SECOND;
}

bool merged_row_is_of_file(const struct row *row)
{
    return strchr(row->display.perf_id, ':') != NULL;
}

bool traits_are_model_specific(const struct traits *traits)
{
    return traits->depends_on_cpu && traits->identity == IDENTITY_OTHER;
}

static bool is_present(const struct codec *codec, const char *key, bool has_value)
{
    return codec->writer ? has_value : codec_has(codec, key);
}

void merging_code(const struct codec *traits, enum merging *merging)
{
    static const enum_name names[] = {
        [MERGING_UNKNOWN] = "unknown", [MERGING_SUM] = "sum",   [MERGING_MOST] = "most",
        [MERGING_HOST] = "host",       [MERGING_PEAK] = "peak", [MERGING_NONE] = "none",
    };
    codec_optional_enum(traits, "merging", merging, names);
}

static void code_input(const struct codec *codec, void *item)
{
    struct recipe_input *input = item;
    codec_string(codec, "event", &input->event);
    codec_optional_number(codec, "value", &input->value, NAN);
    codec_optional_enum(codec, "status", &input->status, status_names);
    if (status_has_value(input->status) == (bool)isnan(input->value))
        codec_reject(codec, "status");
    merging_code(codec, &input->merging);
    codec_optional_flag(codec, "model_specific", &input->is_model_specific, false);
}

void recipe_code(const struct codec *row, const struct recipe **recipe)
{
    if (!is_present(row, "recipe", *recipe))
        return;
    const struct codec codec = codec_enter(row, "recipe");
    struct recipe copy = *recipe ? **recipe : (struct recipe){0};
    codec_string(&codec, "steps", &copy.steps);
    codec_optional_flag(&codec, "one_machine", &copy.is_of_one_machine, false);
    codec_vec(&codec, "inputs", &copy.inputs, code_input);
    if (!codec.writer)
        *recipe = arena_copy(codec.arena, &copy, 1, sizeof copy);
    codec_leave(&codec);
}

void spread_code(const struct codec *row, const struct spread **spread)
{
    if (!is_present(row, "spread", *spread))
        return;
    const struct codec codec = codec_enter(row, "spread");
    struct spread copy = *spread ? **spread : (struct spread){0};
    codec_count(&codec, "files", &copy.files);
    codec_enum(&codec, "status", &copy.status, status_names);
    codec_optional_number(&codec, "least", &copy.least, NAN);
    codec_optional_number(&codec, "mean", &copy.mean, NAN);
    codec_optional_number(&codec, "most", &copy.most, NAN);
    codec_optional_string(&codec, "least_in", &copy.least_in, NULL);
    codec_optional_string(&codec, "most_in", &copy.most_in, NULL);
    if (!codec.writer)
        *spread = arena_copy(codec.arena, &copy, 1, sizeof copy);
    codec_leave(&codec);
}

void rank_code(const struct codec *parent, struct rank *rank)
{
    rank->is_known = is_present(parent, "rank", rank->is_known);
    if (!rank->is_known)
        return;
    const struct codec codec = codec_enter(parent, "rank");
    codec_count(&codec, "number", &rank->number);
    if (is_present(&codec, "size", rank->size))
        codec_count(&codec, "size", &rank->size);
    if (rank->size && rank->number >= rank->size)
        codec_reject(&codec, "number");
    codec_optional_string(&codec, "job", &rank->job, NULL);
    codec_leave(&codec);
}

void period_code(const struct codec *document, struct period *period)
{
    if (!is_present(document, "period", period_is_known(*period) && period->to >= period->from))
        return;
    const struct codec codec = codec_enter(document, "period");
    codec_optional_number(&codec, "from", &period->from, NAN);
    codec_optional_number(&codec, "to", &period->to, NAN);
    if (!(period->from <= period->to))
        codec_reject(&codec, "to");
    codec_leave(&codec);
}

static void code_file(const struct codec *codec, void *item)
{
    struct merged_file *file = item;
    codec_string(codec, "scope", &file->scope);
    codec_string(codec, "file", &file->path);
    codec_string_or_null(codec, "host", &file->host);
    rank_code(codec, &file->rank);
    codec_optional_string(codec, "failure", &file->failure, NULL);
}

void merged_facts_code(const struct codec *document, const struct merged_facts **facts)
{
    if (!is_present(document, "merged", *facts))
        return;
    const struct codec codec = codec_enter(document, "merged");
    struct merged_facts copy = *facts ? **facts : (struct merged_facts){0};
    codec_string_or_null(&codec, "lagging", &copy.lagging);
    codec_vec(&codec, "files", &copy.files, code_file);
    if (!codec.writer)
        *facts = arena_copy(codec.arena, &copy, 1, sizeof copy);
    codec_leave(&codec);
}
