#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/file_swap.h"
#include "base/json_file.h"
#include "base/text.h"
#include "cli/report_style.h"
#include "report/text.h"
#include "report/timeline.h"

struct report output_text_on(FILE *out)
{
    return report_style_on(out, &layout_text);
}

struct report output_stderr(void)
{
    return output_text_on(stderr);
}

static bool cannot_write(const struct output *output, struct error *error)
{
    const int cause = errno;
    error_set(error, "cannot write to %s: %s", output->to.path ? output->to.path : "the output",
              strerror(cause));
    // Whoever stopped reading wants no message, only the status that the signal would have given.
    if (cause == EPIPE)
        *error = (struct error){.status = EXIT_SIGNAL_BASE + SIGPIPE};
    return false;
}

static const struct layout *chosen_layout(const struct options *options)
{
    if (options->format)
        return layout_find(options->format);
    if (options->separator)
        return &layout_perf_csv;
    return options->json ? &layout_perf_json : &layout_text;
}

// The descriptor that the report goes to without -o.
static int chosen_fd(const struct options *options, const struct layout *layout, int text_fd)
{
    if (options->log_fd != UNSET)
        return (int)options->log_fd;
    if (layout == &layout_text)
        return text_fd;
    return layout->is_perf ? STDERR_FILENO : STDOUT_FILENO;
}

void output_suit_topdown(struct output *output)
{
    struct report *report = &output->report;
    report->is_topdown = true;
    report->grid_is_implied = !report->metric_only && report->layout->is_perf && !report->is_terminal;
    report->metric_only |= report->grid_is_implied;
}

static bool load_earlier(struct output *output, struct error *error)
{
    struct report *report = &output->report;
    struct stat status;
    if (fstat(output->to.fd, &status) < 0)
        return cannot_write(output, error);
    json_decref(report->earlier);
    report->earlier = status.st_size ? json_file_load(output->to.path, error) : NULL;
    if (report->earlier && !report->layout->can_merge(report->earlier))
        return fail(error, "cannot append to %s: it is not a %s document", output->to.path,
                    report->layout->name);
    return report->earlier || !status.st_size;
}

// A file that is one document is appended to by writing it again, with what it holds by then. This first look
// is only to refuse before anything runs.
static bool prepare_merge(struct output *output, struct error *error)
{
    output->report.merges = true;
    if (!output->to.is_gathered)
        return true;
    output->to.appends = false;
    if (fcntl(output->to.fd, F_SETFL, 0) < 0) // it was opened to append
        return cannot_write(output, error);
    flock(output->to.fd, LOCK_SH);
    const bool is_mergeable = load_earlier(output, error);
    flock(output->to.fd, LOCK_UN);
    return is_mergeable;
}

static bool check_replaceable(const struct output *output, struct error *error)
{
    if (output->to.real_path)
        return true;
    error_set(error, "with intervals, --format=prometheus replaces a regular file again and again");
    return remedy(error,
                  "name one with -o FILE.prom, in the folder of the node exporter's textfile collector");
}

static bool prepare_snapshot(const struct options *options, struct output *output, struct error *error)
{
    if (!output->to.real_path)
        return !options->interval_ms || check_replaceable(output, error);
    if (!file_can_swap(output->to.real_path)) {
        error_set(error, "cannot replace %s: %s", output->to.path, strerror(errno));
        return remedy(error, "a new file is renamed over it, so its folder must be writable");
    }
    const char *name = text_basename(output->to.path);
    const size_t length = strlen(name) - (text_ends_with(name, ".prom") ? strlen(".prom") : 0);
    output->report.file_stem = arena_strndup(options->arena, name, length);
    return true;
}

bool output_open(const struct options *options, int text_fd, struct output *output, struct error *error)
{
    const struct layout *layout = chosen_layout(options);
    *output = (struct output){
        .report.layout = layout,
        .to = {.path = text_equal(options->output, "-") ? NULL : options->output,
               .appends = options->append || (options->output && file_names_open_fd(options->output)),
               .is_log = !layout->is_one_page && !layout->is_snapshot &&
                         (options->interval_ms || options->repeat == 0),
               .is_snapshot = layout->is_snapshot,
               .fd = -1},
        .is_quiet = options->quiet,
        .is_verbose = options->verbose > 0,
    };
    if (output->is_quiet)
        return true;
    FILE *out = destination_open(options->arena, &output->to, chosen_fd(options, layout, text_fd));
    if (!out)
        return cannot_write(output, error);
    output->is_stderr = file_fd_is_same(output->to.fd, STDERR_FILENO);
    output->is_stdout = !layout->is_perf && file_fd_is_same(output->to.fd, STDOUT_FILENO);
    struct report *report = &output->report;
    *report = report_style_on(out, layout);
    report_style_apply(options, report);
    if (options->topdown)
        output_suit_topdown(output);
    if (options->interval_clear && !report->is_terminal)
        return fail(error, "--interval-clear needs the text layout on a terminal");
    if (layout->is_snapshot)
        return prepare_snapshot(options, output, error);
    return !options->append || !layout->can_merge || prepare_merge(output, error);
}

// Rows that are appended to such a table already have their header.
static bool has_one_header(const struct layout *layout)
{
    return layout == &layout_csv || layout == &layout_tsv;
}

static void write_start_time(const struct output *output)
{
    const struct layout *layout = output->report.layout;
    if (!layout->is_perf || layout == &layout_perf_json || output->omits_start)
        return;
    const time_t started = output->started ? output->started : time(NULL);
    char date[32];
    if (ctime_r(&started, date))
        fprintf(output->report.out, "# started on %s\n", date);
}

bool output_begin(struct output *output, struct error *error)
{
    if (output->is_started || !output->to.path || output->report.layout->is_snapshot)
        return true;
    output->is_started = true;
    if (!destination_revive(&output->to))
        return cannot_write(output, error);
    if (output->to.appends && has_one_header(output->report.layout) && !destination_has_size(&output->to, 0))
        output->report.results = 1;
    write_start_time(output);
    if (!output->report.merges || !output->to.is_gathered)
        return true;
    flock(output->to.fd, LOCK_EX); // until it is closed, for jobs that append side by side
    return load_earlier(output, error);
}

void output_start_over(struct output *output)
{
    output->is_started = false;
    output->to.appends = true;
    if (!has_one_header(output->report.layout))
        output->report.results = 0;
}

static void remark_on_stale_snapshot(const struct destination *to)
{
    char text[PATH_MAX + 128];
    const char *note = text;
    const struct report remarks = output_stderr();
    snprintf(text, sizeof text, "Cannot write to %s: %s. Trying again with each interval.", to->path,
             strerror(to->stale_cause));
    text_write_notes(&remarks, &(string_vec){.items = &note, .count = 1});
}

bool output_flush(struct output *output, struct error *error)
{
    const bool was_stale = output->to.stale_cause != 0;
    if (!destination_flush(&output->to, output->report.out))
        return cannot_write(output, error);
    if (output->to.stale_cause && !was_stale)
        remark_on_stale_snapshot(&output->to);
    return true;
}

static bool write_result(struct output *output, const struct result *result, struct error *error)
{
    report_write(&output->report, result);
    return output->report.timeline || output_flush(output, error);
}

// A log that rotation has emptied gets its header again.
static bool add_to_log(struct output *output, const struct result *result, struct error *error)
{
    struct report *report = &output->report;
    if (!destination_follow_rotation(&output->to))
        return cannot_write(output, error);
    // JSON has none, and its lines go on saying that they continue.
    if (report->layout == &layout_json)
        return write_result(output, result, error);
    if (destination_has_size(&output->to, 0))
        report->results = 0;
    const bool has_header = !report->results;
    if (!write_result(output, result, error))
        return false;
    if (has_header || !destination_has_size(&output->to, output->to.stored_size))
        return true;
    // It was emptied between the look and the write.
    if (ftruncate(output->to.fd, 0) < 0)
        return cannot_write(output, error);
    report->results = 0;
    return write_result(output, result, error);
}

static void remark_on_omitted_tasks(const struct output *output, const struct result *result)
{
    if (!result->has_total || !output->report.layout->omits_tasks || !output_allows_remarks(output, false))
        return;
    const char *note = "Only the totals are tracked, since the ids of tasks differ from run to run.";
    const struct report remarks = output_stderr();
    text_write_notes(&remarks, &(string_vec){.items = &note, .count = 1});
}

bool output_result(struct output *output, const struct result *result, struct error *error)
{
    if (output->is_quiet)
        return true;
    remark_on_omitted_tasks(output, result);
    output->started = result->started;
    output->omits_start = result->is_stored && !result->started;
    if (output->report.layout->is_snapshot && !isnan(result->time) && !check_replaceable(output, error))
        return false;
    if (!report_defers(&output->report, result) && !output_begin(output, error))
        return false;
    if (output->to.is_log && output->to.is_gathered && output->to.is_written)
        return add_to_log(output, result, error);
    return write_result(output, result, error);
}

// Intervals with no summary after them, and the runs of -r 0, still wait for their page.
static bool write_timeline(struct output *output, struct error *error)
{
    struct report *report = &output->report;
    struct error later = {0};
    report->is_endless = false;
    // An earlier error is the one to report.
    const bool is_written = output_result(output, &report->timeline->header, error->status ? &later : error);
    report_discard(report);
    return is_written;
}

bool output_close(struct output *output, struct error *error)
{
    const bool is_complete = !output->report.timeline || write_timeline(output, error);
    json_decref(output->report.earlier);
    free(output->report.grid_headings);
    arena_free(&output->report.totals.arena);
    const bool is_closed = destination_close(&output->to, output->report.out);
    // An earlier error is the one to report.
    if (!is_closed && !error->status)
        return cannot_write(output, error);
    return is_complete;
}

bool output_allows_remarks(const struct output *output, bool has_failed)
{
    const struct layout *layout = output->report.layout;
    const bool would_corrupt = output->is_stderr && layout->is_perf && layout != &layout_text;
    return has_failed || (!output->is_quiet && (!would_corrupt || output->is_verbose));
}
