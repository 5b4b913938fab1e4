// The code_ functions list the document's members once, for both reading and writing; see result/codec.h.
#include "result/stored.h"

#include <malloc.h>
#include <math.h>

#include "base/cpuset.h"
#include "base/json_file.h"
#include "result/codec.h"
#include "result/upgrade.h"

static const enum_name identity_names[] = {
    [IDENTITY_OTHER] = "other",
    [IDENTITY_WALL_TIME] = "wall-time",
    [IDENTITY_USER_TIME] = "user-time",
    [IDENTITY_SYSTEM_TIME] = "system-time",
    [IDENTITY_PEAK_MEMORY] = "peak-memory",
    [IDENTITY_CPU_CLOCK] = "cpu-clock",
    [IDENTITY_INSTRUCTIONS] = "instructions",
    [IDENTITY_CPUS_UTILIZED] = "cpus-utilized",
};

static const enum_name dimension_names[] = {
    [DIMENSION_NUMBER] = "number",
    [DIMENSION_NANOSECONDS] = "nanoseconds",
    [DIMENSION_MILLISECONDS] = "milliseconds",
    [DIMENSION_BYTES] = "bytes",
    [DIMENSION_PER_SECOND] = "per-second",
    [DIMENSION_PERCENT] = "percent",
};

static const enum_name preference_names[] = {
    [PREFER_LOWER] = "lower", [PREFER_HIGHER] = "higher", [PREFER_NEITHER] = "neither"};

static const enum_name origin_names[] = {
    [ROW_IMPLIED] = "implied", [ROW_REQUESTED] = "requested", [ROW_FOOTER] = "footer"};

static const enum_name role_names[] = {[ROLE_WHOLE] = "whole", [ROLE_TOTAL] = "total", [ROLE_PART] = "part"};

static const enum_name alarm_names[] = {
    [ALARM_NONE] = "none",     [ALARM_GOOD] = "good", [ALARM_LOW] = "low",
    [ALARM_MEDIUM] = "medium", [ALARM_HIGH] = "high",
};

static const enum_name notation_names[] = {
    [NOTATION_NAMED] = "named", [NOTATION_RATIO] = "ratio", [NOTATION_PERCENT] = "percent",
    [NOTATION_PLAIN] = "plain", [NOTATION_WHOLE] = "whole", [NOTATION_RATE] = "rate",
};

static void code_columns(const struct codec *codec, struct row *row, double *time)
{
    if (codec->writer || codec_has(codec, "time"))
        codec_number(codec, "time", time);
    codec_string(codec, "scope", &row->key.scope);
    codec_string_or_null(codec, "cgroup", &row->key.cgroup);
    codec_enum(codec, "kind", &row->key.kind, row_kind_names);
    codec_string(codec, "name", &row->key.name);
    codec_string(codec, "context", &row->key.context);
    codec_number(codec, "value", &row->value);
    codec_string(codec, "unit", &row->unit);
    codec_number(codec, "noise_percent", &row->noise_percent);
    codec_number(codec, "running_percent", &row->running_percent);
    codec_enum(codec, "status", &row->status, status_names);
    if (status_has_value(row->status) == (bool)isnan(row->value))
        codec_reject(codec, "status");
}

static void code_traits(const struct codec *row_codec, struct traits *traits)
{
    const struct codec codec = codec_enter(row_codec, "traits");
    codec_optional_enum(&codec, "identity", &traits->identity, identity_names);
    codec_optional_enum(&codec, "dimension", &traits->dimension, dimension_names);
    codec_optional_enum(&codec, "better", &traits->better, preference_names);
    merging_code(&codec, &traits->merging);
    codec_optional_small_count(&codec, "topdown_level", &traits->topdown_level);
    codec_optional_flag(&codec, "lost_slots", &traits->is_lost_slots, false);
    codec_optional_flag(&codec, "depends_on_cpu", &traits->depends_on_cpu, true);
    codec_optional_flag(&codec, "at_once", &traits->is_at_once, false);
    codec_optional_flag(&codec, "lacks_kernel", &traits->lacks_kernel, false);
    codec_optional_flag(&codec, "level", &traits->is_level, false);
    codec_optional_flag(&codec, "inferred", &traits->is_inferred, false);
    codec_leave(&codec);
}

static void code_row_display(const struct codec *row_codec, struct row *row)
{
    const struct codec codec = codec_enter(row_codec, "display");
    struct display *display = &row->display;
    codec_optional_enum(&codec, "origin", &row->origin, origin_names);
    codec_optional_string(&codec, "id", &display->perf_id, row->key.scope);
    codec_optional_string(&codec, "name", &display->perf_name, row->key.name);
    codec_optional_enum(&codec, "role", &display->role, role_names);
    codec_optional_string(&codec, "pmu", &display->pmu, NULL);
    if (display->role == ROLE_PART && !display->pmu)
        codec_reject(&codec, "pmu");
    codec_optional_flag(&codec, "core_type", &display->is_core_type, false);
    codec_optional_flag(&codec, "marginal", &display->is_marginal, false);
    codec_optional_number(&codec, "share", &display->share_percent, NAN);
    codec_optional_number(&codec, "places", &display->places, 1);
    codec_optional_number(&codec, "tasks", &display->tasks, 0);
    codec_optional_number(&codec, "run_time", &display->run_time, 0);
    codec_optional_flag(&codec, "fractional", &display->is_fractional, false);
    if (row->key.kind == ROW_METRIC) {
        codec_optional_flag(&codec, "beside", &display->follows_event, false);
        codec_optional_enum(&codec, "notation", &display->notation, notation_names);
        codec_optional_string(&codec, "caption", &display->caption, row->unit);
        codec_optional_string(&codec, "parent", &display->parent, NULL);
        codec_optional_enum(&codec, "alarm", &display->alarm, alarm_names);
    }
    codec_all_digits(&codec, "value", &row->value);
    codec_all_digits(&codec, "noise", &row->noise_percent);
    codec_all_digits(&codec, "running", &row->running_percent);
    if (row->key.kind == ROW_FUNCTION)
        codec_all_digits(&codec, "latency", &row->latency);
    codec_leave(&codec);
}

static void code_row(const struct codec *codec, struct row *row, double *time)
{
    code_columns(codec, row, time);
    if (row->key.kind == ROW_FUNCTION) {
        codec_string(codec, "file", &row->key.file);
        codec_count(codec, "hits", &row->hits);
        codec_number(codec, "latency", &row->latency);
    }
    codec_numbers(codec, "samples", &row->samples);
    if (!row->samples.count)
        codec_reject(codec, "samples");
    codec_optional_string(codec, "definition", &row->definition, NULL);
    codec_optional_string(codec, "shared_name", &row->key.shared_name, NULL);
    code_traits(codec, &row->traits);
    code_row_display(codec, row);
    recipe_code(codec, &row->recipe);
    spread_code(codec, &row->spread);
}

static void write_row(const struct codec *codec, const struct result *result, const struct row *row)
{
    struct row copy = *row;
    double time = result->time;
    copy.samples = row_samples(row);
    code_row(codec, &copy, &time);
}

static void read_row(const struct codec *codec, struct result *result, row_vec *rows)
{
    struct row row = {0};
    double time = NAN;
    code_row(codec, &row, &time);
    if (!codec_has(codec, "traits"))
        row.traits = upgrade_traits(&row);
    // The document's own time has all its digits, but the first release wrote only the column.
    if (isnan(result->time))
        result->time = time;
    // Where there are rows, their samples say how many runs there were.
    if (!result->rows.count || row.samples.count > result->runs)
        result->runs = row.samples.count;
    vec_push(codec->arena, rows, row);
}

static void code_rows(const struct codec *codec, struct result *result, const char *key, row_vec *rows)
{
    size_t count = rows->count;
    codec_begin_array(codec, key, &count);
    for (size_t i = 0; i < count; i++) {
        const struct codec item = codec_enter_item(codec, key, i);
        if (codec->writer)
            write_row(&item, result, &rows->items[i]);
        else if (!*codec->damaged)
            read_row(&item, result, rows);
        codec_leave(&item);
    }
    codec_end_array(codec);
}

static void code_request(const struct codec *document, struct result *result)
{
    const struct codec codec = codec_enter(document, "request");
    codec_strings(&codec, "options", &result->options);
    codec_strings(&codec, "events", &result->named);
    codec_string(&codec, "coverage", &result->coverage);
    codec_string_or_null(&codec, "within", &result->within);
    codec_optional_string(&codec, "input", &result->input, NULL);
    codec_optional_small_count(&codec, "status", &result->status);
    codec_leave(&codec);
}

static void code_machine(const struct codec *document, struct machine_facts *machine)
{
    const struct codec codec = codec_enter(document, "machine");
    double cpus = (double)machine->cpus;
    codec_string(&codec, "architecture", &machine->architecture);
    codec_string(&codec, "kernel", &machine->kernel);
    codec_string(&codec, "cpu_model", &machine->cpu_model);
    codec_string(&codec, "cpu_id", &machine->cpu_id);
    codec_number(&codec, "cpus", &cpus);
    codec_string_or_null(&codec, "simulator", &machine->simulator);
    machine->cpus = cpus >= 0 && cpus <= CPUSET_MAX_CPUS ? (size_t)cpus : 0;
    codec_leave(&codec);
}

static void code_notes(const struct codec *codec, struct result *result)
{
    string_vec notes = result->notes ? *result->notes : (string_vec){0};
    codec_strings(codec, "notes", &notes);
    if (!codec->writer)
        result->notes = arena_copy(codec->arena, &notes, 1, sizeof notes);
}

static void code_profile(const struct codec *document, struct result *result)
{
    if (!result->profile && !codec_has(document, "profile"))
        return;
    const struct codec codec = codec_enter(document, "profile");
    struct profile_facts profile = result->profile ? *result->profile : (struct profile_facts){0};
    uint64_t precision = profile.precision;
    codec_string(&codec, "event", &profile.event);
    codec_count(&codec, "hits", &profile.hits);
    codec_count(&codec, "precision", &precision);
    codec_optional_flag(&codec, "has_latency", &profile.has_latency, false);
    codec_optional_flag(&codec, "is_exact", &profile.is_exact, false);
    profile.precision = (unsigned)precision;
    if (!codec.writer)
        result->profile = arena_copy(codec.arena, &profile, 1, sizeof profile);
    codec_leave(&codec);
}

static void code_display(const struct codec *document, struct result *result)
{
    const struct codec codec = codec_enter(document, "display");
    uint64_t runs = result->runs;
    codec_string(&codec, "title", &result->title);
    codec_count(&codec, "runs", &runs);
    codec_optional_enum(&codec, "by", &result->division, division_names);
    codec_optional_flag(&codec, "total", &result->has_total, false);
    codec_optional_flag(&codec, "by_program", &result->is_by_program, false);
    codec_optional_flag(&codec, "tasks_at_least", &result->may_lack_tasks, false);
    codec_optional_number(&codec, "time", &result->time, NAN);
    codec_optional_flag(&codec, "summary", &result->is_summary, false);
    codec_optional_flag(&codec, "endless", &result->is_endless, false);
    codec_optional_flag(&codec, "continues", &result->continues, false);
    result->runs = (size_t)runs;
    codec_leave(&codec);
}

static void code_result(const struct codec *codec, struct result *result)
{
    codec_optional_string(codec, "name", &result->name, NULL);
    codec_strings(codec, "command", &result->command);
    codec_optional_string(codec, "failure", &result->failure, NULL);
    codec_time(codec, "started", &result->started);
    codec_optional_exact_time(codec, "ended", &result->ended_us);
    codec_optional_number(codec, "duration", &result->duration, 0);
    codec_string_or_null(codec, "host", &result->host);
    period_code(codec, &result->period);
    rank_code(codec, &result->rank);
    merged_facts_code(codec, &result->merged);
    codec_labels(codec, "labels", &result->labels);
    code_request(codec, result);
    code_machine(codec, &result->machine);
    code_notes(codec, result);
    code_profile(codec, result);
    if (codec->writer || codec_has(codec, "display"))
        code_display(codec, result);
    code_rows(codec, result, "rows", &result->rows);
    if (result->programs.count || codec_has(codec, "programs"))
        code_rows(codec, result, "programs", &result->programs);
    function_table_code(codec, &result->functions);
}

void stored_write_members(struct json_writer *writer, const struct result *result)
{
    struct result copy = *result;
    json_put_number(writer, "version", STORED_VERSION);
    code_result(&(struct codec){.writer = writer}, &copy);
}

bool stored_check_version(const json_t *document, struct error *error)
{
    const double version = json_number_value(json_object_get(document, "version"));
    if (version > STORED_VERSION) {
        error_set(error, "its format is version %g, and this xstat reads up to version %d", version,
                  STORED_VERSION);
        return remedy(error, "upgrade xstat, or measure again with --save");
    }
    if (version != STORED_VERSION) {
        error_set(error, "not a result of xstat: its version is missing or not valid");
        return remedy(error, "make one with --save FILE");
    }
    return true;
}

bool stored_is_suite(const json_t *document)
{
    return json_object_get(document, "benchmarks") != NULL;
}

bool stored_from_json(struct arena *arena, const json_t *document, const struct result *previous,
                      struct result *result, struct error *error)
{
    if (!stored_check_version(document, error))
        return false;
    if (stored_is_suite(document)) {
        error_set(error, "it holds a suite's results, not one result");
        return remedy(error, "use it with --suite, or with --diff and others of its kind");
    }
    const char *damaged = NULL;
    const struct codec codec = {.arena = arena, .object = document, .damaged = &damaged};
    *result = (struct result){.time = NAN, .is_stored = true, .is_comparison = codec_has(&codec, "changes")};
    code_result(&codec, result);
    if (damaged) {
        error_set(error, "damaged: %.200s is missing or not valid", damaged);
        return remedy(error, "restore the file, or measure again with --save");
    }
    if (!codec_has(&codec, "display"))
        upgrade_result(arena, previous, result);
    return true;
}

bool stored_read_file(struct arena *arena, const char *path, stored_reader *read, void *into,
                      struct error *error)
{
    json_t *document = json_file_load(path, error);
    if (!document)
        return false;
    const bool valid = read(arena, document, into, error);
    json_decref(document);
    malloc_trim(0); // or the command would inherit the parser's memory, as part of its peak
    if (!valid)
        return within_context(error, "%s", path);
    return true;
}

static bool read_result(struct arena *arena, const json_t *document, void *result, struct error *error)
{
    return stored_from_json(arena, document, NULL, result, error);
}

bool stored_load(struct arena *arena, const char *path, struct result *result, struct error *error)
{
    return stored_read_file(arena, path, read_result, result, error);
}
