// Reads JSON objects that follow each other in a file or a pipe, one at a time. Each is returned as soon as
// its last byte has come, so a stream may be endless; the limit of JSON_FILE_MAX_MIB holds for each object.
#pragma once

#include <stdio.h>

#include "base/json_file.h"

struct json_stream {
    FILE *in;
    const char *name; // for messages
    size_t line;      // that the next byte is on
    size_t document_line, document_bytes;
};

// "-" is stdin.
bool json_stream_open(struct json_stream *stream, const char *path, struct error *error);
void json_stream_close(struct json_stream *stream);

// Waits for more than white space. False at the end; a read error is left for json_stream_next to report.
bool json_stream_has_more(struct json_stream *stream);

// The next document, for the caller to json_decref; NULL on failure. Every number in it is a real.
json_t *json_stream_next(struct json_stream *stream, struct error *error);
