// Picks the mode and the exit status, and alone prints errors.
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/columns.h"
#include "base/file.h"
#include "base/json_file.h"
#include "base/text.h"
#include "cli/file_names.h"
#include "cli/help.h"
#include "cli/modes.h"
#include "cli/perf_link.h"
#include "process/fds.h"
#include "process/signals.h"
#include "report/escape.h"
#include "report/text.h"

#define VERSION "0.1.0"

static void print_error(struct arena *arena, const struct error *error)
{
    if (!error->cause[0])
        return;
    const struct report terminal = output_stderr();
    fputs("xstat: ", stderr);
    text_write_wrapped(&terminal, escape_terminal(arena, error->cause), strlen("xstat: "));
    if (error->excerpt[0]) {
        const char *before = escape_terminal(arena, arena_strndup(arena, error->excerpt, error->caret));
        fprintf(stderr, "    %s\n    %*s^\n", escape_terminal(arena, error->excerpt), (int)columns_of(before),
                "");
    }
    const string_vec lines = error->remedy[0] ? text_split(arena, error->remedy, "\n") : (string_vec){0};
    vec_each (line, &lines)
        fprintf(stderr, "  %s%s\n", line == lines.items ? "" : "  ", escape_terminal(arena, *line));
}

static bool print_about(const struct options *options, struct error *error)
{
    if (options->is_help_brief)
        help_write_brief(stdout);
    else if (options->help)
        help_write(stdout);
    else if (options->version)
        puts("xstat " VERSION);
    else if (!completion_write(stdout, options->completion, error))
        return false;
    if (fflush(stdout) != 0 || ferror(stdout))
        return fail(error, "cannot write to the output: %s", strerror(errno));
    return true;
}

static bool run_mode(struct invocation *invocation)
{
    const struct options *options = invocation->options;
    const string_vec warnings = file_names_review(options, &invocation->output);
    mode_write_remarks(invocation, &warnings);
    if (options->get_tables)
        return mode_get_tables(invocation);
    if (options->list)
        return mode_list(invocation);
    if (options->doctor)
        return mode_doctor(invocation);
    if (options->explain)
        return mode_explain(invocation);
    if (options->report)
        return options->word_count > 1 ? mode_merge(invocation) : mode_report(invocation);
    if (options->suite)
        return mode_suite(invocation);
    if (options->diff)
        return mode_diff(invocation);
    return options_want_verdict(options) || options->save ? mode_judge(invocation) : mode_count(invocation);
}

static bool check_sysroot(const struct options *options, struct error *error)
{
    if (!options->sysroot || file_is_folder(arena_printf(options->arena, "%s/sys", options->sysroot)))
        return true;
    error_set(error, "the sysroot %s has no folder sys", options->sysroot);
    return remedy(error, "it must hold copies of a machine's /sys and /proc");
}

// Text goes to stdout where no command's output shares it.
static int text_fd_of(const struct options *options)
{
    const bool is_own = options->list || options->doctor || options->explain || options->compare ||
                        options->diff || options->report || options->suite || options->get_tables;
    return is_own ? STDOUT_FILENO : STDERR_FILENO;
}

static bool run(struct invocation *invocation)
{
    const struct options *options = invocation->options;
    struct error *error = &invocation->error;
    if (options->help || options->version || options->completion)
        return print_about(options, error);
    if (!(options->suite ? options_check_call : options_check)(options, error) ||
        !check_sysroot(options, error) || !file_names_check(options, error))
        return false;
    const bool succeeded =
        output_open(options, text_fd_of(options), &invocation->output, error) && run_mode(invocation);
    return output_close(&invocation->output, error) && succeeded;
}

static bool parse_call(struct arena *arena, int argc, char **argv, struct options *options,
                       struct error *error)
{
    if (perf_link_is_used(argv))
        return perf_link_parse(arena, argc, argv, options, error);
    return perf_link_check_habit(arena, argv, error) && options_parse(arena, argc, argv, options, error);
}

int main(int argc, char **argv)
{
    if (argc < 2 && !perf_link_is_used(argv)) {
        help_write_brief(stderr);
        return EXIT_XSTAT_FAILED;
    }
    fds_reserve_standard();
    json_file_set_up();
    static struct arena arena; // lasts as long as the process
    struct options options;
    struct invocation invocation = {.options = &options};
    const bool succeeded = parse_call(&arena, argc, argv, &options, &invocation.error) && run(&invocation);
    if (!succeeded)
        print_error(&arena, &invocation.error);
    // One may have come since the last run, as during a download, where Ctrl-C only means to skip it.
    if (!invocation.fatal_signal && signals_pending_stop() != SIGINT)
        invocation.fatal_signal = signals_pending_stop();
    if (invocation.fatal_signal)
        signals_die_of(invocation.fatal_signal);
    return invocation.status || succeeded ? invocation.status : invocation.error.status;
}
