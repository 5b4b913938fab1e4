// Each file's functions are stored as columns, which are half the size of objects and quicker to parse.
#include "result/functions.h"

#include <math.h>

#include "base/text.h"
#include "result/codec.h"

struct columns {
    string_vec names;
    double_vec counts, spreads, calls;
};

bool function_is_address(const char *name)
{
    return text_starts_with(name, "0x");
}

static void code_build(const struct codec *codec, struct function_file *file)
{
    codec_optional_string(codec, "build_id", &file->build_id, NULL);
    codec_optional_flag(codec, "is_stripped", &file->is_stripped, false);
}

static bool is_all(const double_vec *column, double usual)
{
    vec_each (value, column)
        if (isnan(usual) ? !isnan(*value) : *value != usual)
            return false;
    return true;
}

static void write_file(const struct codec *codec, const struct function_file *file)
{
    struct arena scratch = {0};
    struct columns columns = {0};
    vec_each (function, &file->functions) {
        vec_push(&scratch, &columns.names, function->name);
        vec_push(&scratch, &columns.counts, function->count);
        vec_push(&scratch, &columns.spreads, function->spread);
        vec_push(&scratch, &columns.calls, function->calls);
    }
    json_put_string(codec->writer, "file", file->name);
    code_build(codec, &(struct function_file){.build_id = file->build_id, .is_stripped = file->is_stripped});
    codec_strings(codec, "names", &columns.names);
    codec_numbers(codec, "counts", &columns.counts);
    if (!is_all(&columns.spreads, 0))
        codec_numbers(codec, "spreads", &columns.spreads);
    if (!is_all(&columns.calls, NAN))
        codec_numbers(codec, "calls", &columns.calls);
    arena_free(&scratch);
}

// Empty if it is missing or not valid.
static double_vec read_column(const struct codec *codec, const char *key, size_t length, bool takes_null)
{
    double_vec column = {0};
    if (!codec_has(codec, key))
        return column;
    codec_numbers(codec, key, &column);
    bool is_valid = column.count == length;
    vec_each (value, &column)
        is_valid &= *value >= 0 || (takes_null && isnan(*value));
    if (is_valid)
        return column;
    codec_reject(codec, key);
    return (double_vec){0};
}

static struct function_file read_file(const struct codec *codec)
{
    struct function_file file = {0};
    struct columns columns = {0};
    codec_string(codec, "file", &file.name);
    code_build(codec, &file);
    codec_strings(codec, "names", &columns.names);
    columns.counts = read_column(codec, "counts", columns.names.count, false);
    columns.spreads = read_column(codec, "spreads", columns.names.count, false);
    columns.calls = read_column(codec, "calls", columns.names.count, true);
    if (columns.counts.count != columns.names.count)
        codec_reject(codec, "counts");
    for (size_t i = 0; i < columns.counts.count; i++)
        vec_push(codec->arena, &file.functions,
                 {.name = columns.names.items[i],
                  .count = columns.counts.items[i],
                  .spread = columns.spreads.count ? columns.spreads.items[i] : 0,
                  .calls = columns.calls.count ? columns.calls.items[i] : NAN});
    return file;
}

static void code_files(const struct codec *codec, struct function_table *table)
{
    size_t count = table->files.count;
    codec_begin_array(codec, "files", &count);
    for (size_t i = 0; i < count; i++) {
        const struct codec item = codec_enter_item(codec, "files", i);
        if (codec->writer)
            write_file(&item, &table->files.items[i]);
        else
            vec_push(codec->arena, &table->files, read_file(&item));
        codec_leave(&item);
    }
    codec_end_array(codec);
}

void function_table_code(const struct codec *document, const struct function_table **table)
{
    if (!*table && !codec_has(document, "functions"))
        return;
    const struct codec codec = codec_enter(document, "functions");
    struct function_table copy = *table ? **table : (struct function_table){0};
    codec_string(&codec, "event", &copy.event);
    codec_optional_flag(&codec, "is_time", &copy.is_time, false);
    codec_optional_flag(&codec, "is_exact", &copy.is_exact, false);
    codec_optional_number(&codec, "sample_weight", &copy.sample_weight, 1);
    if (isnan(copy.sample_weight) || copy.sample_weight < 1)
        codec_reject(&codec, "sample_weight");
    codec_count(&codec, "runs", &copy.runs);
    if (!copy.runs)
        codec_reject(&codec, "runs");
    code_files(&codec, &copy);
    if (!codec.writer)
        *table = arena_copy(codec.arena, &copy, 1, sizeof copy);
    codec_leave(&codec);
}
