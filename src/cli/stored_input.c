#include "cli/stored_input.h"

#include <sys/stat.h>

#include "base/file.h"

bool stored_input_open(struct json_stream *stream, const char *path, const struct output *output,
                       struct error *error)
{
    if (!json_stream_open(stream, path, error))
        return false;
    struct stat status;
    const int in = fileno(stream->in);
    if (output->to.fd < 0 || fstat(in, &status) < 0 || !S_ISREG(status.st_mode) ||
        !file_fd_is_same(in, output->to.fd))
        return true;
    json_stream_close(stream);
    error_set(error, "the output would overwrite %s, which is being read", stream->name);
    return remedy(error, "give the output another name");
}

json_t *stored_input_next(struct json_stream *stream, struct error *error)
{
    // In a file, perf's layouts begin with "# started on".
    if (ungetc(getc(stream->in), stream->in) != '#')
        return json_stream_next(stream, error);
    error_set(error, "%s holds a report in text, not a stored result", stream->name);
    error_set_remedy(error, "measure again with --format=json beside -o");
    return NULL;
}

bool stored_input_fail_job(const char *failure, struct error *error)
{
    error_set(error, "not a whole job: %s", failure);
    error->status = EXIT_CANNOT_JUDGE;
    return false;
}
