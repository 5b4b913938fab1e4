#include "base/json_stream.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"

static const size_t document_max_bytes = (size_t)JSON_FILE_MAX_MIB << 20;

bool json_stream_open(struct json_stream *stream, const char *path, struct error *error)
{
    const bool is_stdin = text_equal(path, "-") || text_equal(path, "/dev/stdin");
    *stream = (struct json_stream){
        .in = is_stdin ? stdin : fopen(path, "re"), .name = is_stdin ? "stdin" : path, .line = 1};
    if (!stream->in)
        return fail(error, "cannot read %s: %s", path, strerror(errno));
    return true;
}

void json_stream_close(struct json_stream *stream)
{
    if (stream->in != stdin)
        fclose(stream->in);
}

static int peek(const struct json_stream *stream)
{
    return ungetc(getc_unlocked(stream->in), stream->in);
}

bool json_stream_has_more(struct json_stream *stream)
{
    // The last three are the bytes of a byte order mark, which files that were joined may have anywhere.
    static const char skipped[] = WHITESPACE "\xef\xbb\xbf";
    int byte = 0;
    while ((byte = peek(stream)) > 0 && strchr(skipped, byte))
        stream->line += getc_unlocked(stream->in) == '\n';
    return byte != EOF || ferror(stream->in);
}

// Stops after each closing brace, so that the parser never holds bytes of the next document.
static size_t feed_parser(void *buffer, size_t room, void *context)
{
    struct json_stream *stream = context;
    char *bytes = buffer;
    size_t used = 0;
    for (int byte = 0; byte != '}' && used < room && stream->document_bytes <= document_max_bytes;) {
        byte = getc_unlocked(stream->in);
        if (byte == EOF)
            break;
        bytes[used++] = (char)byte;
        stream->line += byte == '\n';
        stream->document_bytes++;
    }
    return used;
}

json_t *json_stream_next(struct json_stream *stream, struct error *error)
{
    const int first = peek(stream);
    stream->document_line = stream->line;
    stream->document_bytes = 0;
    json_error_t problem;
    json_t *document = json_load_callback(
        feed_parser, stream, JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES | JSON_DISABLE_EOF_CHECK,
        &problem);
    if (document)
        return document;
    if (ferror(stream->in)) {
        error_set(error, "cannot read %s: %s", stream->name, strerror(errno));
    } else if (stream->document_bytes > document_max_bytes) {
        error_set(error, "%s: larger than the limit of %d MiB", stream->name, JSON_FILE_MAX_MIB);
    } else if (first == 0xff || first == 0xfe || first == 0) {
        error_set(error, "%s: not UTF-8 text (it may be UTF-16)", stream->name);
        error_set_remedy(error, "save it as UTF-8");
    } else {
        error_set(error, "%s:%zu:%d: not valid JSON: %s", stream->name,
                  stream->document_line + (size_t)problem.line - 1, problem.column, problem.text);
    }
    return NULL;
}
