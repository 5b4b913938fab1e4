#include "cli/report_style.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"
#include "report/text.h"

static const char *locale_for(const char *category)
{
    const char *const variables[] = {"LC_ALL", category, "LANG"};
    for (size_t i = 0; i < LENGTH(variables); i++) {
        const char *locale = getenv(variables[i]);
        if (locale && *locale)
            return locale;
    }
    return "C";
}

struct report report_style_on(FILE *out, const struct layout *layout)
{
    const char *no_colour = getenv("NO_COLOR");
    const bool is_terminal = layout == &layout_text && isatty(fileno(out));
    struct winsize window = {0};
    if (is_terminal)
        ioctl(fileno(out), TIOCGWINSZ, &window);
    return (struct report){
        .out = out,
        .columns = window.ws_col,
        .layout = layout,
        .is_terminal = is_terminal,
        .colour = is_terminal && !(no_colour && *no_colour) && !text_equal(getenv("TERM"), "dumb"),
        .unicode = is_terminal && strcasestr(locale_for("LC_CTYPE"), ".utf"),
        .has_own_numbers = !text_starts_with(locale_for("LC_NUMERIC"), "C"),
    };
}

void report_style_apply(const struct options *options, struct report *report)
{
    report->separator = text_equal(options->separator, "\\t") ? "\t" : options->separator;
    report->metric_only = options->metric_only;
    report->is_verbose = options->verbose > 0;
    report->group_digits = !options->no_big_num;
    report->top_functions = (size_t)options->profile;
    report->ordering = (struct ordering){
        .name = options->sort, .top = (size_t)options->top, .prefers_metrics = options->metric_only};
    report->run_table = options->table;
    report->clear_screen = options->interval_clear;
    report->bare_summary = options->no_csv_summary;
    report->is_endless = options->repeat == 0;
    report->is_topdown = options->topdown_level > 0;
}
