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
#include "base/file_bytes.h"
#include "base/file_swap.h"
#include "base/json_file.h"
#include "base/text.h"
#include "cli/report_style.h"
#include "report/text.h"
#include "report/timeline.h"

enum { BUFFER_BYTES = 64 << 10 };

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
    error_set(error, "cannot write to %s: %s", output->path ? output->path : "the output", strerror(cause));
    // Whoever stopped reading wants no message, only the status that the signal would have given.
    if (cause == EPIPE)
        *error = (struct error){.status = EXIT_SIGNAL_BASE + SIGPIPE};
    return false;
}

static int open_file(struct output *output)
{
    const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (output->appends ? O_APPEND : 0);
    const int fd = open(output->path, flags | O_EXCL, DEFFILEMODE);
    output->was_created = fd >= 0;
    if (fd < 0 && errno == EEXIST)
        return open(output->path, flags, DEFFILEMODE);
    return fd;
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

static FILE *open_stream(struct output *output, int fd_without_path)
{
    static char buffer[BUFFER_BYTES];
    // A copy, so that it can be closed like any other.
    const int fd =
        output->path ? open_file(output) : fcntl(fd_without_path, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (fd < 0)
        return NULL;
    output->fd = fd;
    struct stat status;
    if ((output->path || output->is_log) && fstat(fd, &status) < 0)
        return NULL;
    const bool is_writable = output->path || (output->is_log && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY);
    output->is_gathered = is_writable && S_ISREG(status.st_mode);
    if (output->is_gathered)
        return open_memstream(&output->gathered, &output->gathered_size);
    FILE *out = fdopen(fd, "w");
    if (out)
        setvbuf(out, buffer, _IOFBF, sizeof buffer);
    else if (errno == EINVAL)
        errno = EBADF; // it is open, but not for writing
    return out;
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
    if (fstat(output->fd, &status) < 0)
        return cannot_write(output, error);
    json_decref(report->earlier);
    report->earlier = status.st_size ? json_file_load(output->path, error) : NULL;
    if (report->earlier && !report->layout->can_merge(report->earlier))
        return fail(error, "cannot append to %s: it is not a %s document", output->path,
                    report->layout->name);
    return report->earlier || !status.st_size;
}

// A file that is one document is appended to by writing it again, with what it holds by then. This first look
// is only to refuse before anything runs.
static bool prepare_merge(struct output *output, struct error *error)
{
    output->report.merges = true;
    if (!output->is_gathered)
        return true;
    output->appends = false;
    if (fcntl(output->fd, F_SETFL, 0) < 0) // it was opened to append
        return cannot_write(output, error);
    flock(output->fd, LOCK_SH);
    const bool is_mergeable = load_earlier(output, error);
    flock(output->fd, LOCK_UN);
    return is_mergeable;
}

// The name that the file is looked for under later, when xstat may be in the command's folder.
static bool find_real_path(struct arena *arena, struct output *output, struct error *error)
{
    char real[PATH_MAX];
    if (!output->path || !output->is_gathered || file_names_open_fd(output->path))
        return true;
    if (!realpath(output->path, real))
        return cannot_write(output, error);
    output->real_path = arena_strdup(arena, real);
    return true;
}

static bool check_replaceable(const struct output *output, struct error *error)
{
    if (output->real_path)
        return true;
    error_set(error, "with intervals, --format=prometheus replaces a regular file again and again");
    return remedy(error,
                  "name one with -o FILE.prom, in the folder of the node exporter's textfile collector");
}

static bool prepare_snapshot(const struct options *options, struct output *output, struct error *error)
{
    if (!output->real_path)
        return !options->interval_ms || check_replaceable(output, error);
    if (!file_can_swap(output->real_path)) {
        error_set(error, "cannot replace %s: %s", output->path, strerror(errno));
        return remedy(error, "a new file is renamed over it, so its folder must be writable");
    }
    const char *name = text_basename(output->path);
    const size_t length = strlen(name) - (text_ends_with(name, ".prom") ? strlen(".prom") : 0);
    output->report.file_stem = arena_strndup(options->arena, name, length);
    return true;
}

bool output_open(const struct options *options, int text_fd, struct output *output, struct error *error)
{
    const struct layout *layout = chosen_layout(options);
    *output = (struct output){
        .report.layout = layout,
        .fd = -1,
        .path = text_equal(options->output, "-") ? NULL : options->output,
        .appends = options->append || (options->output && file_names_open_fd(options->output)),
        .is_log =
            !layout->is_one_page && !layout->is_snapshot && (options->interval_ms || options->repeat == 0),
        .is_quiet = options->quiet,
        .is_verbose = options->verbose > 0,
    };
    if (output->is_quiet)
        return true;
    FILE *out = open_stream(output, chosen_fd(options, layout, text_fd));
    if (!out)
        return cannot_write(output, error);
    output->is_stderr = file_fd_is_same(output->fd, STDERR_FILENO);
    output->is_stdout = !layout->is_perf && file_fd_is_same(output->fd, STDOUT_FILENO);
    struct report *report = &output->report;
    *report = report_style_on(out, layout);
    report_style_apply(options, report);
    if (options->topdown)
        output_suit_topdown(output);
    if (options->interval_clear && !report->is_terminal)
        return fail(error, "--interval-clear needs the text layout on a terminal");
    if ((output->is_log || layout->is_snapshot) && !find_real_path(options->arena, output, error))
        return false;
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
    if (output->is_started || !output->path || output->report.layout->is_snapshot)
        return true;
    output->is_started = true;
    struct stat status;
    if (fstat(output->fd, &status) < 0)
        return cannot_write(output, error);
    // The command has deleted the file, as a clean build may, and the report would go with it.
    if (output->is_gathered && !status.st_nlink && !file_names_open_fd(output->path)) {
        close(output->fd);
        output->fd = open_file(output);
        if (output->fd < 0 || fstat(output->fd, &status) < 0)
            return cannot_write(output, error);
    }
    if (status.st_size && output->appends && has_one_header(output->report.layout))
        output->report.results = 1;
    write_start_time(output);
    if (!output->report.merges || !output->is_gathered)
        return true;
    flock(output->fd, LOCK_EX); // until it is closed, for jobs that append side by side
    return load_earlier(output, error);
}

void output_start_over(struct output *output)
{
    output->is_started = false;
    output->appends = true;
    if (!has_one_header(output->report.layout))
        output->report.results = 0;
}

// Totals lose nothing by an interval that cannot be stored, so only the first and the last must be.
static bool store_snapshot(struct output *output)
{
    const bool is_stored = file_swap(output->real_path, output->gathered, output->gathered_size, false);
    const int cause = is_stored ? 0 : errno;
    if (cause && !output->is_written)
        return false;
    if (cause && !output->stale_cause) {
        char text[PATH_MAX + 128];
        const char *note = text;
        const struct report remarks = output_stderr();
        snprintf(text, sizeof text, "Cannot write to %s: %s. Trying again with each interval.", output->path,
                 strerror(cause));
        text_write_notes(&remarks, &(string_vec){.items = &note, .count = 1});
    }
    output->stale_cause = cause;
    return true;
}

static bool store_gathered(struct output *output)
{
    // Others, such as the command, may write to an inherited file, so nothing there is ever taken back.
    if (!output->path)
        return file_append(output->fd, output->gathered, output->gathered_size);
    if (output->report.layout->is_snapshot && output->real_path)
        return store_snapshot(output);
    if (output->appends || output->is_written)
        return file_append_whole(output->fd, output->gathered, output->gathered_size);
    return file_replace_whole(output->fd, output->path, output->gathered, output->gathered_size);
}

bool output_flush(struct output *output, struct error *error)
{
    FILE *out = output->report.out;
    if (fflush(out) != 0 || ferror(out))
        return cannot_write(output, error);
    if (output->is_gathered) {
        // Modes that run no command have not blocked it, and it would end xstat in the middle of the file.
        const sighandler_t handler = signal(SIGXFSZ, SIG_IGN);
        const bool is_stored = store_gathered(output);
        signal(SIGXFSZ, handler);
        if (!is_stored)
            return cannot_write(output, error);
        output->stored_size = output->gathered_size;
        rewind(out);
    }
    output->is_written = true;
    return true;
}

// Rotation has renamed the log, and made a new one. Until there is one, the old one is as good.
static void follow_new_log(struct output *output)
{
    struct stat named, held;
    if (!output->real_path || lstat(output->real_path, &named) < 0 || fstat(output->fd, &held) < 0)
        return;
    if (!S_ISREG(named.st_mode) || (named.st_dev == held.st_dev && named.st_ino == held.st_ino))
        return;
    const int fd = open(output->real_path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    close(output->fd);
    output->fd = fd;
}

static bool has_size(const struct output *output, size_t size)
{
    struct stat status;
    return fstat(output->fd, &status) == 0 && (size_t)status.st_size == size;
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
    follow_new_log(output);
    // JSON has none, and its lines go on saying that they continue.
    if (report->layout == &layout_json)
        return write_result(output, result, error);
    if (has_size(output, 0))
        report->results = 0;
    const bool has_header = !report->results;
    if (!write_result(output, result, error))
        return false;
    if (has_header || !has_size(output, output->stored_size))
        return true;
    // It was emptied between the look and the write.
    if (ftruncate(output->fd, 0) < 0)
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
    if (output->is_log && output->is_gathered && output->is_written)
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
    if (output->was_created && !output->is_written)
        unlink(output->path);
    if (!output->report.out)
        return true;
    bool is_closed = fclose(output->report.out) == 0;
    if (output->is_gathered) {
        free(output->gathered);
        is_closed = close(output->fd) == 0;
    }
    if (output->stale_cause) {
        errno = output->stale_cause;
        is_closed = false;
    }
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
