#include "cli/watch.h"

#include <unistd.h>

static struct report text_on_terminal(void)
{
    return output_text_on(isatty(STDERR_FILENO) ? stderr : stdout);
}

struct live *watch_open(struct invocation *invocation)
{
    const struct options *options = invocation->options;
    struct error *error = &invocation->error;
    if (watch_has_log(invocation) && isatty(invocation->output.fd)) {
        error_set(error, "--live fills the terminal, so -x, -j and --format cannot write there");
        error_set_remedy(error, "add -o FILE");
        return NULL;
    }
    const struct report text = text_on_terminal();
    const struct live_settings settings = {.colour = text.colour,
                                           .unicode = text.unicode,
                                           .metric_only = options->metric_only,
                                           .ordering = invocation->output.report.ordering};
    return live_open(options->arena, settings, error);
}

void watch_suggest_target(const struct result *result, struct error *error)
{
    vec_each (row, &result->rows)
        if (row->status == STATUS_DENIED)
            error_set_remedy(error,
                             "without privilege, --live can watch a command, or -p with your own process");
}

void watch_write_totals(const struct invocation *invocation, const struct result *result)
{
    const struct options *options = invocation->options;
    struct report text = text_on_terminal();
    text.group_digits = !options->no_big_num;
    text.metric_only = options->metric_only;
    text.ordering = invocation->output.report.ordering;
    text.is_topdown = invocation->output.report.is_topdown;
    text.is_verbose = options->verbose > 0;
    report_write(&text, result);
    fflush(text.out);
}
