// Where a report goes, and in which layout: the output options, turned into an open stream. A file is checked
// at once, but left as it was until there is something to write, so a run that fails destroys no earlier
// report. What is meant for a regular file is gathered in memory, and each flush stores it whole or not at
// all. A snapshot is renamed over the file instead.
#pragma once

#include "cli/options.h"
#include "report/report.h"

struct output {
    struct report report;
    const char *path; // or NULL
    const char
        *real_path; // absolute, and without links, for a log or a snapshot in a regular file; else NULL
    int fd;         // where the report ends up; -1 under --quiet
    bool is_gathered;
    char *gathered;
    size_t gathered_size;
    size_t stored_size; // by the last flush
    bool is_log;        // results are added for as long as xstat runs, so it may be rotated meanwhile
    int stale_cause;    // the errno for which the latest snapshot was not stored, or 0
    int64_t started;    // for "# started on"; output_result takes it from the result, and 0 is now
    bool omits_start;   // the result is a stored one that does not say when it started
    bool was_created, is_started, appends;
    bool is_written; // a flush has stored something
    bool is_stderr, is_stdout;
    bool is_quiet, is_verbose;
};

// `text_fd` is where the text layout goes by default.
bool output_open(const struct options *options, int text_fd, struct output *output, struct error *error);

// Call before each write, and output_flush after it.
bool output_begin(struct output *output, struct error *error);
bool output_flush(struct output *output, struct error *error);
bool output_result(struct output *output, const struct result *result, struct error *error);

// What follows is written as if another call of xstat were appending to the output.
void output_start_over(struct output *output);

// Shapes the report as --topdown does: perf's layouts show only the metrics, except on a terminal.
void output_suit_topdown(struct output *output);

bool output_close(struct output *output, struct error *error);

// Whether remarks may go to stderr, which they must not while it carries -x or -j.
bool output_allows_remarks(const struct output *output, bool has_failed);

// A report on stderr, for remarks and progress.
struct report output_stderr(void);
struct report output_text_on(FILE *out);
