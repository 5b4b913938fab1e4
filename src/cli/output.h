// Where a report goes. A file is checked at once, but left as it was until there is something to write.
#pragma once

#include "cli/options.h"
#include "report/report.h"

struct output {
    struct report report;
    const char *path; // or NULL
    bool was_created, is_started, appends;
    bool is_stderr, is_stdout;
    bool is_quiet, is_verbose;
};

// `text_fd` is where the text layout goes by default.
bool output_open(const struct options *options, int text_fd, struct output *output, struct error *error);

// Call before each write, and output_flush after it.
bool output_begin(struct output *output, struct error *error);
bool output_flush(struct output *output, struct error *error);
bool output_result(struct output *output, const struct result *result, struct error *error);
bool output_close(struct output *output, struct error *error);

// Whether remarks may go to stderr, which they must not while it carries -x or -j.
bool output_allows_remarks(const struct output *output, bool has_failed);

// A report on stderr, for remarks and progress.
struct report output_stderr(void);

// --save. The file is replaced whole or not at all.
bool output_check_save(const char *path, struct error *error);
bool output_save(const char *path, const struct result *result, struct error *error);
