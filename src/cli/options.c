#include "cli/options.h"

#include <getopt.h>
#include <string.h>

#include "base/file_pattern.h"
#include "base/text.h"
#include "cli/file_names.h"
#include "cli/option_table.h"

// What getopt returns for a long option: this, plus twice its place in the table, plus 1 if it is negated.
enum { FIRST_LONG = 256 };

struct getopt_tables {
    VEC(struct option) longs;
    char shorts[128];
};

static const struct option_spec *find_named(const char *name, size_t length)
{
    for (const struct option_spec *spec = option_table; spec->name; spec++)
        if (spec->kind != OPTION_HEADING && strncmp(spec->name, name, length) == 0 && !spec->name[length])
            return spec;
    return NULL;
}

static int argument_kind(const struct option_spec *spec)
{
    if (!spec->argument)
        return no_argument;
    return spec->argument[0] == '[' ? optional_argument : required_argument;
}

static struct getopt_tables make_tables(struct arena *arena)
{
    struct getopt_tables tables = {.shorts = "+:", .longs.capacity = 2 * option_table_length};
    tables.longs.items = arena_array(arena, struct option, tables.longs.capacity);
    char *letters = tables.shorts + strlen(tables.shorts);
    for (const struct option_spec *spec = option_table; spec->name; spec++) {
        const int code = FIRST_LONG + 2 * (int)(spec - option_table);
        if (spec->kind != OPTION_HEADING)
            vec_push(arena, &tables.longs, {spec->name, argument_kind(spec), NULL, code});
        if (spec->letter)
            letters = stpcpy(letters, (char[]){spec->letter, spec->argument ? ':' : '\0', '\0'});
    }
    // After the real names, because getopt takes the first exact match: --no-big-num is an option of its own.
    for (const struct option_spec *spec = option_table; spec->name; spec++) {
        if (spec->kind != OPTION_FLAG)
            continue;
        char *opposite = arena_alloc(arena, strlen(spec->name) + sizeof "no-", 1);
        stpcpy(stpcpy(opposite, "no-"), spec->name);
        opposite += text_starts_with(spec->name, "no-") ? strlen("no-no-") : 0;
        vec_push(arena, &tables.longs,
                 {opposite, no_argument, NULL, FIRST_LONG + 2 * (int)(spec - option_table) + 1});
    }
    vec_push(arena, &tables.longs, {0});
    return tables;
}

static const struct option_spec *spec_of(int code)
{
    if (code >= FIRST_LONG)
        return &option_table[(code - FIRST_LONG) / 2];
    for (const struct option_spec *spec = option_table; spec->name; spec++)
        if (code && spec->letter == code)
            return spec;
    return NULL;
}

static bool refuse(const struct option_spec *spec, struct error *error)
{
    error_set(error, "--%s is not supported", spec->name);
    return remedy(error, "%s", spec->help);
}

static bool apply(struct options *options, struct given_option given, struct error *error)
{
    const struct option_spec *spec = given.spec;
    const char *argument = given.argument;
    void *field = (char *)options + spec->offset;
    vec_push(options->arena, &options->given, given);
    switch (spec->kind) {
    case OPTION_FLAG:
        *(bool *)field = !given.negated;
        return true;
    case OPTION_COUNTED:
        ++*(int64_t *)field;
        return true;
    case OPTION_TEXT:
        *(const char **)field = argument;
        return true;
    case OPTION_LIST:
        vec_push(options->arena, (string_vec *)field, argument);
        return true;
    case OPTION_NUMBER:
        return option_parse_number(spec->name, argument, spec->min, spec->max, field, error);
    case OPTION_MILLISECONDS:
        return option_parse_milliseconds(spec, argument, field, error);
    case OPTION_CUSTOM:
        return spec->handle(options, argument, error);
    default:
        return refuse(spec, error);
    }
}

// A pattern is expanded only here, so that options can be applied again.
static bool apply_typed(struct options *options, struct given_option given, struct error *error)
{
    assert(given.spec); // getopt returns only the table's codes
    if (given.spec->takes_pattern) {
        if (text_equal(given.spec->name, "output"))
            options->typed_output = given.argument;
        else if (text_equal(given.spec->name, "save"))
            options->typed_save = given.argument;
        given.argument = file_pattern_expand(options->arena, given.argument, error);
        if (!given.argument)
            return within_context(error, "--%s", given.spec->name);
    }
    return apply(options, given, error);
}

static bool unknown_long_option(struct arena *arena, const struct getopt_tables *tables, const char *word,
                                struct error *error)
{
    const char *name = arena_strndup(arena, word + 2, strcspn(word + 2, "="));
    struct nearest nearest = {.typed = name};
    string_vec matches = {0};
    for (const struct option *known = tables->longs.items; known->name; known++) {
        nearest_offer(&nearest, known->name);
        if (text_starts_with(known->name, name))
            vec_push(arena, &matches, known->name);
    }
    if (matches.count > 1) {
        error_set(error, "the option --%s is ambiguous", name);
        return remedy(error, "it could be --%s", text_join(arena, &matches, ", --", 8));
    }
    error_set(error, "unknown option --%.100s", name);
    if (nearest.best)
        return remedy(error, "did you mean --%s?", nearest.best);
    return remedy(error, "xstat --help lists the options");
}

static bool explain_rejection(struct arena *arena, const struct getopt_tables *tables, int code,
                              const char *word, struct error *error)
{
    const struct option_spec *spec = spec_of(optopt);
    if (spec && spec->kind == OPTION_REFUSED)
        return refuse(spec, error);
    if (spec && code == ':')
        return fail(error, "--%s needs a value: %s", spec->name, spec->argument);
    if (spec)
        return fail(error, "--%s takes no value", spec->name);
    if (!optopt)
        return unknown_long_option(arena, tables, word, error);
    error_set(error, "unknown option -%c", optopt);
    return remedy(error, "xstat --help lists the options");
}

// A command's own options start at its name. Modes that take no such command allow options after their words.
bool options_take_words_anywhere(const struct options *options)
{
    return options->compare || options->diff || options->report || options->list || options->suite ||
           options->get_tables;
}

static struct options no_options(struct arena *arena, char *const *argv, char *const *words)
{
    return (struct options){.arena = arena,
                            .argv = argv,
                            .words = words,
                            .cache_level = UNSET,
                            .repeat = UNSET,
                            .warmup = UNSET,
                            .log_fd = UNSET};
}

// With nothing named to watch, the machine is shown CPU by CPU.
static void imply_live(struct options *options)
{
    enum { INTERVAL_MS = 1000 };
    if (!options->interval_ms)
        options->interval_ms = INTERVAL_MS;
    if (options->word_count || options_name_target(options))
        return;
    options->all_cpus = true;
    vec_each (given, &options->given)
        if (text_starts_with(given->spec->name, "per-") && !given->negated)
            return;
    options->no_aggregation = true;
}

static bool parse(struct arena *arena, struct arena *scratch, int argc, char *const *argv,
                  struct options *options, struct error *error)
{
    const struct getopt_tables tables = make_tables(scratch);
    char **words = arena_array(arena, char *, (size_t)argc + 1);
    *options = no_options(arena, argv, words);
    opterr = 0;
    optind = 0;
    for (int start = 1; start < argc; start = optind) {
        const int code = getopt_long(argc, argv, tables.shorts, tables.longs.items, NULL);
        if (code == '?' || code == ':')
            return explain_rejection(arena, &tables, code, argv[start], error);
        if (code != -1) {
            const bool negated = code >= FIRST_LONG && (code - FIRST_LONG) % 2;
            options->is_help_brief |= code == 'h';
            if (!apply_typed(options, (struct given_option){spec_of(code), optarg, negated}, error))
                return false;
        } else if (optind == start && options_take_words_anywhere(options)) {
            words[options->word_count++] = argv[optind++];
        } else {
            while (optind < argc)
                words[options->word_count++] = argv[optind++];
        }
    }
    // Where nothing runs, the answer is all that there is to show.
    if (options->list || options->doctor || options->explain)
        options->quiet = false;
    else if (options->typed_output && !options->format && !options->separator && !options->json)
        options->format = file_names_format(options->typed_output);
    if (options->live)
        imply_live(options);
    return true;
}

bool options_parse(struct arena *arena, int argc, char *const *argv, struct options *options,
                   struct error *error)
{
    struct arena scratch = {0};
    const bool is_parsed = parse(arena, &scratch, argc, argv, options, error);
    arena_free(&scratch);
    return is_parsed;
}

// Whether one option's value would replace the other's.
static bool set_same_field(const struct option_spec *a, const struct option_spec *b)
{
    const bool has_one_value = a->kind == OPTION_FLAG || a->kind == OPTION_TEXT || a->kind == OPTION_NUMBER ||
                               a->kind == OPTION_MILLISECONDS;
    return has_one_value && a->kind == b->kind && a->offset == b->offset;
}

static bool is_in_force(const struct options *options, const struct given_option *given)
{
    if (!set_same_field(given->spec, given->spec))
        return true;
    for (const struct given_option *later = given + 1; later <= vec_last(&options->given); later++)
        if (set_same_field(given->spec, later->spec))
            return false;
    return !given->negated;
}

string_vec options_choosing_figures(struct arena *arena, const struct options *options)
{
    string_vec words = {0};
    vec_each (given, &options->given) {
        if (!given->spec->chooses_figures || !is_in_force(options, given))
            continue;
        vec_push(arena, &words,
                 given->argument ? arena_printf(arena, "--%s=%s", given->spec->name, given->argument)
                                 : arena_printf(arena, "--%s", given->spec->name));
    }
    return words;
}

static bool parse_stored(const char *word, struct given_option *given, struct error *error)
{
    const char *equals = strchr(word, '=');
    const struct option_spec *spec =
        text_starts_with(word, "--") ? find_named(word + 2, strcspn(word + 2, "=")) : NULL;
    if (!spec || !spec->chooses_figures || !equals != !spec->argument)
        return fail(error, "damaged: request.options holds '%.100s', which chooses no figures", word);
    *given = (struct given_option){.spec = spec, .argument = equals ? equals + 1 : NULL};
    return true;
}

static const char *defined_name(struct arena *arena, const char *definition)
{
    const char *text = text_skip_bom(definition);
    return text_trim(arena, text, strcspn(text, "="));
}

static bool redefines_metric(const struct options *typed, const struct given_option *stored)
{
    if (stored->spec->offset != offsetof(struct options, metric_definitions))
        return false;
    const char *name = defined_name(typed->arena, stored->argument);
    vec_each (definition, &typed->metric_definitions)
        if (text_equal(defined_name(typed->arena, *definition), name))
            return true;
    return false;
}

static bool is_overridden(const struct options *typed, const struct given_option *stored)
{
    if (redefines_metric(typed, stored))
        return true;
    vec_each (given, &typed->given)
        if (set_same_field(given->spec, stored->spec) ||
            (given->spec == stored->spec && text_equal(given->argument, stored->argument)))
            return true;
    return false;
}

bool options_with_stored(const struct options *typed, const string_vec *stored, struct options *merged,
                         struct error *error)
{
    *merged = no_options(typed->arena, typed->argv, typed->words);
    merged->word_count = typed->word_count;
    vec_each (given, &typed->given)
        if (!apply(merged, *given, error))
            return false;
    vec_each (word, stored) {
        struct given_option given;
        if (!parse_stored(*word, &given, error))
            return false;
        if (!is_overridden(typed, &given) && !apply(merged, given, error))
            return false;
    }
    merged->limits = typed->limits;
    return true;
}

static bool is_replaced(const struct limit *limit, const struct options *layers, size_t count)
{
    for (const struct options *layer = layers; layer < layers + count; layer++)
        vec_each (other, &layer->limits)
            if (text_equal(limit->name, other->name) && limit->is_max == other->is_max &&
                limit->is_relative == other->is_relative)
                return true;
    return false;
}

bool options_layered(struct arena *arena, const struct options *layers, size_t count, struct options *merged,
                     struct error *error)
{
    const struct options *last = &layers[count - 1];
    limit_vec limits = {0};
    *merged = no_options(arena, last->argv, last->words);
    for (size_t i = 0; i < count; i++) {
        vec_each (given, &layers[i].given)
            if (!given->spec->is_for_job && !apply(merged, *given, error))
                return false;
        vec_each (limit, &layers[i].limits)
            if (!is_replaced(limit, layers + i + 1, count - i - 1))
                vec_push(arena, &limits, *limit);
    }
    merged->limits = limits;
    return true;
}

bool options_have_command(const struct options *options)
{
    return options->word_count || options->explain || options->suite;
}

bool options_name_target(const struct options *options)
{
    return options->all_cpus || options->cpus || options->pids || options->tids || options->cgroups.count ||
           options->each_cgroup;
}

bool options_total_tasks(const struct options *options)
{
    return options->per_process ||
           (options->per_thread && options_have_command(options) && !options_name_target(options));
}

bool options_have_windows(const struct options *options)
{
    return options->interval_ms || options->delay_ms || options->control;
}

bool options_show_totals(const struct options *options)
{
    return !options->interval_ms || options->summary || options->live;
}

bool options_repeat(const struct options *options)
{
    return (options->repeat != UNSET && options->repeat != 1) || options->warmup > 0;
}

bool options_want_verdict(const struct options *options)
{
    return options->compare || options->diff || options->baseline || options->against ||
           options->limits.count;
}
