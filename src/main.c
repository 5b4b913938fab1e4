// Picks the mode and the exit status, and alone prints errors.
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/help.h"
#include "cli/modes.h"
#include "machine/pmu.h"
#include "process/self.h"
#include "report/escape.h"
#include "report/text.h"

#define VERSION "0.1.0"

static void print_error(struct arena *arena, const struct error *error)
{
    if (!error->cause[0])
        return;
    fprintf(stderr, "xstat: %s\n", escape_terminal(arena, error->cause));
    if (error->excerpt[0]) {
        const char *before = escape_terminal(arena, arena_strndup(arena, error->excerpt, error->caret));
        fprintf(stderr, "    %s\n    %*s^\n", escape_terminal(arena, error->excerpt),
                (int)escape_width(before), "");
    }
    const string_vec lines = error->remedy[0] ? text_split(arena, error->remedy, "\n") : (string_vec){0};
    vec_each (line, &lines)
        fprintf(stderr, "  %s%s\n", line == lines.items ? "" : "  ", escape_terminal(arena, *line));
}

static bool print_about(const struct options *options, struct error *error)
{
    if (options->help)
        help_write(stdout);
    else if (options->version)
        puts("xstat " VERSION);
    else if (!completion_write(stdout, options->completion, error))
        return false;
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           fail(error, "cannot write to the output: %s", strerror(errno));
}

static bool run_mode(struct invocation *invocation)
{
    const struct options *options = invocation->options;
    if (options->list)
        return mode_list(invocation);
    if (options->doctor)
        return mode_doctor(invocation);
    if (options->explain)
        return mode_explain(invocation);
    if (options->report)
        return mode_report(invocation);
    if (options->diff)
        return mode_diff(invocation);
    return options_want_verdict(options) || options->save ? mode_judge(invocation) : mode_count(invocation);
}

static bool run(struct invocation *invocation)
{
    struct options *options = invocation->options;
    struct error *error = &invocation->error;
    if (options->help || options->version || options->completion)
        return print_about(options, error);
    if (!options_check(options, error))
        return false;
    invocation->machine = machine_new(options->arena, options->sysroot);
    if (options->sysroot && !file_is_folder(machine_path(invocation->machine, "/sys")))
        return fail(error, "the sysroot %s has no folder sys", options->sysroot) ||
               remedy(error, "it must hold copies of a machine's /sys and /proc");
    if (options->simulate)
        invocation->machine = pmu_view_without_cores(invocation->machine);
    // Where no command shares it, the answer is xstat's own output.
    const bool only_inspects = options->list || options->doctor || options->explain;
    options->quiet &= !only_inspects;
    const int text_fd =
        only_inspects || options->compare || options->diff || options->report ? STDOUT_FILENO : STDERR_FILENO;
    const bool succeeded = output_open(options, text_fd, &invocation->output, error) && run_mode(invocation);
    if (invocation->pending_notes &&
        output_allows_remarks(&invocation->output, !succeeded && error->cause[0])) {
        const struct report remarks = output_stderr();
        text_write_notes(&remarks, invocation->pending_notes);
    }
    return output_close(&invocation->output, error) && succeeded;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs(USAGE "xstat --help lists the options.\n", stderr);
        return EXIT_XSTAT_FAILED;
    }
    self_reserve_standard_fds();
    static struct arena arena; // lasts as long as the process
    struct options options;
    struct invocation invocation = {.options = &options};
    const bool succeeded = options_parse(&arena, argc, argv, &options, &invocation.error) && run(&invocation);
    if (!succeeded)
        print_error(&arena, &invocation.error);
    if (invocation.fatal_signal)
        self_die_of(invocation.fatal_signal);
    return invocation.status || succeeded ? invocation.status : invocation.error.status;
}
