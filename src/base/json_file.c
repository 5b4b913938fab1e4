#include "base/json_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

static void *allocate(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        arena_out_of_memory();
    return memory;
}

void json_file_set_up(void)
{
    json_set_alloc_funcs(allocate, free);
}

static json_t *parse(const char *path, const char *bytes, size_t size, struct error *error)
{
    const char *text = text_skip_bom(bytes);
    json_error_t problem;
    json_t *document = json_loadb(text, size - (size_t)(text - bytes),
                                  JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &problem);
    if (document)
        return document;
    if (memchr(bytes, '\0', size < 4 ? size : 4)) {
        error_set(error, "%s: not UTF-8 text (it may be UTF-16)", path);
        error_set_remedy(error, "save it as UTF-8");
    } else {
        error_set(error, "%s:%d:%d: not valid JSON: %s", path, problem.line, problem.column, problem.text);
    }
    return NULL;
}

json_t *json_file_load(const char *path, struct error *error)
{
    const size_t limit = (size_t)JSON_FILE_MAX_MIB << 20;
    struct stat status;
    size_t size = stat(path, &status) == 0 ? (size_t)status.st_size : 0;
    struct arena scratch = {0};
    const char *bytes = size > limit ? NULL : file_read(&scratch, path, limit + 1, &size);
    json_t *document = NULL;
    if (size > limit)
        error_set(error, "%s: larger than the limit of %d MiB", path, JSON_FILE_MAX_MIB);
    else if (!bytes)
        error_set(error, "cannot read %s: %s", path, strerror(errno));
    else
        document = parse(path, bytes, size, error);
    arena_free(&scratch);
    return document;
}

json_t *json_fd_load(int fd, const char *name, struct error *error)
{
    struct arena scratch = {0};
    size_t size = 0;
    const char *bytes = file_read_fd(&scratch, fd, &size);
    if (!bytes)
        error_set(error, "cannot read %s: %m", name);
    json_t *document = bytes ? parse(name, bytes, size, error) : NULL;
    arena_free(&scratch);
    return document;
}

const char *json_member_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}
