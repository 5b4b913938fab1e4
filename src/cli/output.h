// Where a report goes, and in which layout: the output options, turned into an open stream, and the results
// written to it.
#pragma once

#include "cli/destination.h"
#include "cli/options.h"
#include "report/report.h"

struct output {
    struct report report;
    struct destination to; // not opened under --quiet
    int64_t started;       // for "# started on"; output_result takes it from the result, and 0 is now
    bool omits_start;      // the result is a stored one that does not say when it started
    bool is_started;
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
