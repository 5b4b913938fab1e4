// Opening and reading the files of --report, with the two mistakes that it is easy to make with them.
#pragma once

#include "base/json_stream.h"
#include "cli/output.h"

// Refuses the file that the output goes to.
bool stored_input_open(struct json_stream *stream, const char *path, const struct output *output,
                       struct error *error);

// Returns false, with the status of a job that is not whole.
bool stored_input_fail_job(const char *failure, struct error *error);

// As json_stream_next, with a remedy for a report that -o wrote as text.
json_t *stored_input_next(struct json_stream *stream, struct error *error);
