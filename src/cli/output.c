#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum { BUFFER_BYTES = 64 << 10, NEW_FILE_MODE = 0666 };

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

static struct report report_on(FILE *out, const struct layout *layout)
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

struct report output_stderr(void)
{
    return report_on(stderr, &layout_text);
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

// What has already been written there must stay.
static bool names_an_open_fd(const char *path)
{
    return text_starts_with(path, "/dev/std") || text_starts_with(path, "/dev/fd/") ||
           text_starts_with(path, "/proc/self/fd/");
}

static int open_file(struct output *output)
{
    const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (output->appends ? O_APPEND : 0);
    const int fd = open(output->path, flags | O_EXCL, NEW_FILE_MODE);
    output->was_created = fd >= 0;
    return fd < 0 && errno == EEXIST ? open(output->path, flags, NEW_FILE_MODE) : fd;
}

bool output_open(const struct options *options, int text_fd, struct output *output, struct error *error)
{
    const struct layout *layout = options->format      ? layout_find(options->format)
                                  : options->separator ? &layout_perf_csv
                                  : options->json      ? &layout_perf_json
                                                       : &layout_text;
    *output = (struct output){
        .report.layout = layout,
        .path = text_equal(options->output, "-") ? NULL : options->output,
        .appends = options->append || (options->output && names_an_open_fd(options->output)),
        .is_quiet = options->quiet,
        .is_verbose = options->verbose > 0,
    };
    if (output->is_quiet)
        return true;
    const int usual_fd = layout == &layout_text ? text_fd : layout->is_perf ? STDERR_FILENO : STDOUT_FILENO;
    const int fd = output->path               ? open_file(output)
                   : options->log_fd != UNSET ? (int)options->log_fd
                                              : usual_fd;
    // A copy, so that it can be closed like any other.
    const int own = output->path || fd < 0 ? fd : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    FILE *out = own < 0 ? NULL : fdopen(own, "w");
    if (!out) {
        errno = errno == EINVAL ? EBADF : errno;
        return cannot_write(output, error);
    }
    static char buffer[BUFFER_BYTES];
    setvbuf(out, buffer, _IOFBF, sizeof buffer);
    output->is_stderr = file_fd_is_same(fd, STDERR_FILENO);
    output->is_stdout = !layout->is_perf && file_fd_is_same(fd, STDOUT_FILENO);
    struct report *report = &output->report;
    *report = report_on(out, layout);
    report->separator = text_equal(options->separator, "\\t") ? "\t" : options->separator;
    report->metric_only =
        options->metric_only || (options->topdown && layout->is_perf && !report->is_terminal);
    report->group_digits = !options->no_big_num;
    report->run_table = options->table;
    report->clear_screen = options->interval_clear;
    report->bare_summary = options->no_csv_summary;
    report->is_endless = options->repeat == 0;
    return !options->interval_clear || report->is_terminal ||
           fail(error, "--interval-clear needs the text layout on a terminal");
}

bool output_begin(struct output *output, struct error *error)
{
    if (output->is_started || !output->path)
        return true;
    output->is_started = true;
    struct stat status;
    const int fd = fileno(output->report.out);
    if (fstat(fd, &status) < 0 || (!output->appends && status.st_size && ftruncate(fd, 0) < 0))
        return cannot_write(output, error);
    // Rows that are appended to a table already have their header.
    if (output->appends && status.st_size &&
        (output->report.layout == &layout_csv || output->report.layout == &layout_tsv))
        output->report.results = 1;
    const time_t now = time(NULL);
    char date[32];
    if (output->report.layout->is_perf && output->report.layout != &layout_perf_json)
        fprintf(output->report.out, "# started on %s\n", ctime_r(&now, date));
    return true;
}

bool output_flush(struct output *output, struct error *error)
{
    return (fflush(output->report.out) == 0 && !ferror(output->report.out)) || cannot_write(output, error);
}

bool output_result(struct output *output, const struct result *result, struct error *error)
{
    if (output->is_quiet)
        return true;
    if (!output_begin(output, error))
        return false;
    report_write(&output->report, result);
    return output_flush(output, error);
}

bool output_close(struct output *output, struct error *error)
{
    if (output->was_created && !output->is_started)
        unlink(output->path);
    return !output->report.out || fclose(output->report.out) == 0 || error->status ||
           cannot_write(output, error);
}

bool output_allows_remarks(const struct output *output, bool has_failed)
{
    const struct layout *layout = output->report.layout;
    const bool would_corrupt = output->is_stderr && layout->is_perf && layout != &layout_text;
    return has_failed || (!output->is_quiet && (!would_corrupt || output->is_verbose));
}

// A symbolic link stays one: its target is what gets replaced.
static const char *resolved(const char *path, char *buffer)
{
    return realpath(path, buffer) ? buffer : path;
}

bool output_check_save(const char *path, struct error *error)
{
    char real[PATH_MAX], folder[PATH_MAX];
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    snprintf(folder, sizeof folder, "%s", resolved(path, real));
    errno = exists && S_ISDIR(status.st_mode) ? EISDIR : *path ? 0 : ENOENT;
    const bool is_replaced = !exists || S_ISREG(status.st_mode);
    return (!errno && (!exists || access(path, W_OK) == 0) &&
            (!is_replaced || access(dirname(folder), W_OK | X_OK) == 0)) ||
           fail(error, "cannot save to %s: %s", path, strerror(errno));
}

static bool write_document(int fd, const struct result *result, bool durable)
{
    FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
    if (!out)
        return false;
    struct report report = {.out = out, .layout = &layout_json};
    report_write(&report, result);
    const bool written = fflush(out) == 0 && !ferror(out) && (!durable || fsync(fd) == 0);
    const int cause = errno;
    const bool closed = fclose(out) == 0;
    errno = written ? errno : cause;
    return written && closed;
}

bool output_save(const char *path, const struct result *result, struct error *error)
{
    char real[PATH_MAX], temporary[PATH_MAX + sizeof ".XXXXXX"];
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return write_document(open(path, O_WRONLY | O_CLOEXEC), result, false) ||
               fail(error, "cannot save to %s: %s", path, strerror(errno));
    const char *target = resolved(path, real);
    const mode_t mask = umask(0);
    umask(mask);
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", target);
    const int fd = mkostemp(temporary, O_CLOEXEC);
    if (write_document(fd, result, true) &&
        chmod(temporary, exists ? status.st_mode & ACCESSPERMS : NEW_FILE_MODE & ~mask) == 0 &&
        rename(temporary, target) == 0)
        return true;
    error_set(error, "cannot save to %s: %s", path, strerror(errno));
    if (fd >= 0)
        unlink(temporary);
    return false;
}
