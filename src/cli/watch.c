#include "cli/watch.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"

static struct report text_on_terminal(void)
{
    return output_text_on(isatty(STDERR_FILENO) ? stderr : stdout);
}

struct live *watch_open(struct invocation *invocation)
{
    const struct options *options = invocation->options;
    struct error *error = &invocation->error;
    if (watch_has_log(invocation) && isatty(invocation->output.to.fd)) {
        error_set(error, "--live fills the terminal, so -x, -j and --format cannot write there");
        error_set_remedy(error, "add -o FILE");
        return NULL;
    }
    const struct report text = text_on_terminal();
    const struct live_settings settings = {.colour = text.colour,
                                           .unicode = text.unicode,
                                           .metric_only = options->metric_only,
                                           .may_show_load = !options->events.count && !options->metric_only &&
                                                            !options->sysroot,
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

// A row that some interval had may be gone from the totals, and then its note must go too.
static string_vec notes_on_totals(struct arena *arena, const struct result *result)
{
    vec_each (row, &result->rows)
        if (text_equal(row->display.perf_id, ROW_UNATTRIBUTED))
            return *result->notes;
    string_vec notes = {0};
    vec_each (note, result->notes)
        if (!text_starts_with(*note, ROW_UNATTRIBUTED))
            vec_push(arena, &notes, *note);
    return notes;
}

static size_t height_of(struct report text, const struct result *result)
{
    char *bytes = NULL;
    size_t size = 0, lines = 0;
    text.out = open_memstream(&bytes, &size);
    if (!text.out)
        arena_out_of_memory();
    report_write(&text, result);
    fclose(text.out);
    for (size_t i = 0; i < size; i++)
        lines += bytes[i] == '\n';
    free(bytes);
    return lines;
}

// The largest tasks come first, and a long list would scroll them away. The prompt needs a line too.
static void fit_screen(struct report *text, const struct result *result)
{
    enum { FEWEST = 5 };
    struct winsize window = {0};
    ioctl(fileno(text->out), TIOCGWINSZ, &window);
    if (!result->has_total || text->ordering.top || window.ws_row <= FEWEST)
        return;
    text->ordering.fits_screen = true;
    text->ordering.top = window.ws_row;
    while (text->ordering.top > FEWEST && height_of(*text, result) >= window.ws_row)
        text->ordering.top--;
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
    struct result totals = *result;
    const string_vec notes = notes_on_totals(options->arena, result);
    if (!watch_has_log(invocation)) // the note is about the log's rows too
        totals.notes = &notes;
    fit_screen(&text, &totals);
    report_write(&text, &totals);
    fflush(text.out);
}
