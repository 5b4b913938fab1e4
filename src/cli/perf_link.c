#include "cli/perf_link.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "machine/process.h"

// The next perf may be another copy of xstat, or a script that calls this one. So that a call cannot go round
// in circles, this holds how many folders of the PATH have been tried, and for which words.
#define TRIED_VARIABLE "XSTAT_PERF_TRIED"

bool perf_link_is_used(char *const *argv)
{
    return argv[0] && text_equal(text_basename(argv[0]), "perf");
}

static const char *describe_call(struct arena *arena, char *const *argv)
{
    string_vec words = {0};
    for (char *const *word = argv + 1; *word; word++)
        vec_push(arena, &words, *word);
    return arena_printf(arena, " %.1000s", text_join(arena, &words, " ", SIZE_MAX));
}

// A command that perf runs inherits the variable, and its own calls start afresh.
static size_t folders_tried(const char *call)
{
    const char *tried = getenv(TRIED_VARIABLE);
    if (!tried)
        return 0;
    char *rest = NULL;
    const size_t count = strtoul(tried, &rest, 10);
    return text_equal(rest, call) ? count : 0;
}

static bool hand_over(struct arena *arena, char *const *argv, struct error *error)
{
    const char *call = describe_call(arena, argv);
    const string_vec folders = process_search_path(arena);
    for (size_t i = folders_tried(call); i < folders.count; i++) {
        const char *path = arena_printf(arena, "%s/perf", folders.items[i]);
        if (access(path, X_OK) < 0 || file_is_folder(path) || file_is_same(path, "/proc/self/exe"))
            continue;
        setenv(TRIED_VARIABLE, arena_printf(arena, "%zu%s", i + 1, call), true);
        execvp(path, argv);
        error_set(error, "cannot run %s: %m", path);
        error->status = EXIT_NOT_EXECUTABLE;
        return false;
    }
    error_set(error, "'perf%.60s' needs the real perf, and the PATH has none", call);
    error->status = EXIT_NOT_FOUND;
    return remedy(error, "this perf is a link to xstat, which serves only perf stat; install linux-perf too");
}

// perf takes three letters or more for `stat record` and `stat report`.
static bool names_subcommand(const struct options *options)
{
    const char *word = options->words[0];
    if (!word || strlen(word) < 3 || options_take_words_anywhere(options))
        return false;
    return text_starts_with("record", word) || text_starts_with("report", word);
}

bool perf_link_parse(struct arena *arena, int argc, char *const *argv, struct options *options,
                     struct error *error)
{
    if (!text_equal(argv[1], "stat"))
        return hand_over(arena, argv, error);
    if (!options_parse(arena, argc - 1, argv + 1, options, error))
        return false;
    return !names_subcommand(options) || hand_over(arena, argv, error);
}

// Whether stat(1) could make no sense of its first argument, and perf stat could.
static bool is_meant_for_perf_stat(struct arena *arena, char *const *words)
{
    static const char long_options[][16] = {"--cached", "--dereference", "--file-system", "--format",
                                            "--help",   "--printf",      "--terse",       "--version"};
    const bool has_no_options = text_equal(words[0], "--");
    const char *word = words[has_no_options];
    if (!word)
        return false;
    if (has_no_options || word[0] != '-')
        return access(word, F_OK) < 0 && process_find_program(arena, word);
    if (word[1] != '-')
        return word[1] && !strchr("Lcft", word[1]);
    const char *name = arena_strndup(arena, word, strcspn(word, "="));
    for (size_t i = 0; i < LENGTH(long_options); i++)
        if (text_starts_with(long_options[i], name))
            return false;
    return true;
}

bool perf_link_check_habit(struct arena *arena, char *const *argv, struct error *error)
{
    static const struct {
        char subcommand[8], advice[56];
    } habits[] = {
        {"list", "xstat --list shows the events and metrics"},
        {"record", "xstat --profile CMD shows where the time goes"},
        {"report", "xstat --report FILE shows what --save has stored"},
    };
    if (text_equal(argv[1], "stat") && is_meant_for_perf_stat(arena, argv + 2)) {
        error_set(error, "xstat has no subcommands, and these are no arguments for stat(1)");
        return remedy(error, "leave out the word stat; to measure stat(1) itself, write xstat -- stat");
    }
    for (size_t i = 0; i < LENGTH(habits); i++) {
        if (!text_equal(argv[1], habits[i].subcommand) || process_find_program(arena, argv[1]))
            continue;
        error_set(error, "xstat has no subcommands, and there is no command '%s'", argv[1]);
        error->status = EXIT_NOT_FOUND;
        return remedy(error, "%s", habits[i].advice);
    }
    return true;
}
