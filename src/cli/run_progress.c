#include "cli/run_progress.h"

#include <unistd.h>

#include "base/text.h"
#include "cli/output.h"
#include "report/progress.h"

// A command that writes leaves each drawing standing above its output, so there must be few.
#define PAUSE_NS (5 * PROGRESS_REDRAW_NS)

struct run_progress run_progress_for(const struct options *options)
{
    const bool is_wanted = options->repeat > 1 && !options->quiet && !options->verbose &&
                           !options->interval_ms && !text_equal(getenv("TERM"), "dumb");
    return (struct run_progress){.runs = is_wanted ? (size_t)options->repeat : 0};
}

void run_progress_advance(struct run_progress *progress, size_t done, int64_t run_ns)
{
    progress->spent_ns += run_ns;
    if (done >= progress->runs || progress->spent_ns - progress->drawn_ns < PAUSE_NS)
        return;
    const struct report terminal = output_stderr();
    if (terminal.columns < PROGRESS_ASIDE_COLUMNS || tcgetpgrp(STDERR_FILENO) != getpgrp())
        return;
    const double share = (double)done / (double)progress->runs;
    const double seconds_left = (double)progress->spent_ns / NS_PER_SECOND * (1 / share - 1);
    char activity[PROGRESS_ASIDE_COLUMNS * 2];
    snprintf(activity, sizeof activity, "%zu of %zu runs, %.0f s left", done, progress->runs,
             seconds_left + 0.5);
    progress_draw_aside(&terminal, share, activity);
    progress->drawn_ns = progress->spent_ns;
}

void run_progress_end(const struct run_progress *progress)
{
    if (!progress->drawn_ns)
        return;
    const struct report terminal = output_stderr();
    if (terminal.columns >= PROGRESS_ASIDE_COLUMNS)
        progress_erase_aside(&terminal);
}
