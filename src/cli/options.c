#include "cli/options.h"

#include <getopt.h>
#include <string.h>

#include "base/text.h"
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

static struct getopt_tables make_tables(struct arena *arena)
{
    struct getopt_tables tables = {.shorts = "+:", .longs.capacity = 2 * option_table_length};
    tables.longs.items = arena_array(arena, struct option, tables.longs.capacity);
    char *letters = tables.shorts + strlen(tables.shorts);
    for (const struct option_spec *spec = option_table; spec->name; spec++) {
        const int code = FIRST_LONG + 2 * (int)(spec - option_table);
        const int takes = !spec->argument            ? no_argument
                          : spec->argument[0] == '[' ? optional_argument
                                                     : required_argument;
        if (spec->kind != OPTION_HEADING)
            vec_push(arena, &tables.longs, {spec->name, takes, NULL, code});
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

static bool apply(struct options *options, const struct option_spec *spec, const char *argument, bool negated,
                  struct error *error)
{
    void *field = (char *)options + spec->offset;
    if (spec->chooses_figures && !negated)
        vec_push(options->arena, &options->measuring,
                 arena_printf(options->arena, "--%s%s%s", spec->name, argument ? "=" : "",
                              argument ? argument : ""));
    switch (spec->kind) {
    case OPTION_FLAG:
        *(bool *)field = !negated;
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
    case OPTION_CUSTOM:
        return spec->handle(options, argument, error);
    default:
        return fail(error, "--%s is not supported", spec->name) || remedy(error, "%s", spec->help);
    }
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
    if (matches.count > 1)
        return fail(error, "the option --%s is ambiguous", name) ||
               remedy(error, "it could be --%s", text_join(arena, &matches, ", --", 8));
    error_set(error, "unknown option --%.100s", name);
    return nearest.best ? remedy(error, "did you mean --%s?", nearest.best)
                        : remedy(error, "xstat --help lists the options");
}

static bool explain_rejection(struct arena *arena, const struct getopt_tables *tables, int code,
                              const char *word, struct error *error)
{
    const struct option_spec *spec = spec_of(optopt);
    if (spec && spec->kind == OPTION_REFUSED)
        return apply(&(struct options){0}, spec, NULL, false, error);
    if (spec && code == ':')
        return fail(error, "--%s needs a value: %s", spec->name, spec->argument);
    if (spec)
        return fail(error, "--%s takes no value", spec->name);
    if (optopt)
        return fail(error, "unknown option -%c", optopt) || remedy(error, "xstat --help lists the options");
    return unknown_long_option(arena, tables, word, error);
}

// A command's own options start at its name. Modes that take no such command allow options after their words.
static bool takes_words_anywhere(const struct options *options)
{
    return options->compare || options->diff || options->report || options->list;
}

bool options_parse(struct arena *arena, int argc, char *const *argv, struct options *options,
                   struct error *error)
{
    const struct getopt_tables tables = make_tables(arena);
    char **words = arena_array(arena, char *, (size_t)argc + 1);
    *options = (struct options){.arena = arena,
                                .argv = argv,
                                .words = words,
                                .cache_level = UNSET,
                                .repeat = UNSET,
                                .warmup = UNSET,
                                .log_fd = UNSET};
    opterr = 0;
    optind = 0;
    for (int start = 1; start < argc; start = optind) {
        const int code = getopt_long(argc, argv, tables.shorts, tables.longs.items, NULL);
        if (code == '?' || code == ':')
            return explain_rejection(arena, &tables, code, argv[start], error);
        if (code != -1 &&
            !apply(options, spec_of(code), optarg, code >= FIRST_LONG && (code - FIRST_LONG) % 2, error))
            return false;
        if (code == -1 && optind == start && takes_words_anywhere(options))
            words[options->word_count++] = argv[optind++];
        else if (code == -1)
            while (optind < argc)
                words[options->word_count++] = argv[optind++];
    }
    return true;
}

bool options_replay(const string_vec *stored, struct options *options, struct error *error)
{
    vec_each (word, stored) {
        const char *equals = strchr(*word, '=');
        const struct option_spec *spec =
            text_starts_with(*word, "--") ? find_named(*word + 2, strcspn(*word + 2, "=")) : NULL;
        if (!spec || !spec->chooses_figures || !equals != !spec->argument)
            return fail(error, "damaged: request.options holds '%.100s', which chooses no figures", *word);
        if (!apply(options, spec, equals ? equals + 1 : NULL, false, error))
            return false;
    }
    return true;
}

bool options_want_verdict(const struct options *options)
{
    return options->compare || options->diff || options->baseline || options->limits.count;
}
