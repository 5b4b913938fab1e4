#include "fetch/repository.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "fetch/names.h"

// Intel's largest file has some 3 MiB, and no CPU has 40 files.
enum { FILE_MAX_MIB = 32, TOTAL_MAX_MIB = 128, FILES_MAX = 256 };

bool repository_is_remote(const char *root)
{
    return strncasecmp(root, "https://", strlen("https://")) == 0;
}

const char *repository_shown(struct arena *arena, const char *address)
{
    const char *host = strstr(address, "://");
    if (!host)
        return address;
    host += strlen("://");
    const char *at = memrchr(host, '@', strcspn(host, "/"));
    return at ? arena_printf(arena, "%.*s%s", (int)(host - address), address, at + 1) : address;
}

static bool read_local(struct arena *arena, const char *path, size_t limit, struct bytes *file,
                       struct error *error)
{
    struct stat status;
    *file = (struct bytes){0};
    if (stat(path, &status) < 0)
        return errno == ENOENT || errno == ENOTDIR || fail(error, "%m");
    if (!S_ISREG(status.st_mode))
        return fail(error, "not a regular file");
    if ((size_t)status.st_size > limit)
        return fail(error, "larger than the limit of %zu MiB", limit >> 20);
    file->data = file_read(arena, path, limit, &file->size);
    return file->data || fail(error, "%m");
}

static bool check_path(const char *path, struct error *error)
{
    if (names_is_plain_path(path))
        return true;
    error_set(error, "the source names '%.200s', which is not a plain path inside it", path);
    return remedy(error, "its mapfile or index is damaged; name another source");
}

static bool read_bounded(struct reader *reader, const char *address, struct bytes *file, struct error *error)
{
    const size_t limit = (size_t)FILE_MAX_MIB << 20;
    if (++reader->files > FILES_MAX)
        return fail(error, "the source has more than the limit of %d files for this CPU", FILES_MAX);
    const bool is_read = repository_is_remote(address)
                             ? https_get(&reader->https, reader->arena, address, limit, file, error)
                             : read_local(reader->arena, address, limit, file, error);
    if (!is_read)
        return within_context(error, "cannot get %s", repository_shown(reader->arena, address));
    reader->bytes += file->size;
    if (reader->bytes > (size_t)TOTAL_MAX_MIB << 20)
        return fail(error, "the source has more than the limit of %d MiB for this CPU", TOTAL_MAX_MIB);
    return true;
}

bool repository_read(struct reader *reader, struct repository repository, const char *path,
                     struct bytes *file, struct error *error)
{
    return check_path(path, error) &&
           read_bounded(reader, arena_printf(reader->arena, "%s/%s", repository.root, path), file, error);
}

bool repository_list(struct reader *reader, struct repository repository, const char *folder,
                     string_vec *names, struct error *error)
{
    struct arena *arena = reader->arena;
    if (!check_path(folder, error))
        return false;
    const char *address = repository.listings ? arena_printf(arena, "%s/%s", repository.listings, folder)
                                              : arena_printf(arena, "%s/%s/", repository.root, folder);
    if (!repository_is_remote(address)) {
        if (!file_list(arena, address, names))
            return fail(error, "cannot list %s: %m", address);
        *names = names_of_json_files(arena, *names);
        return true;
    }
    struct bytes listing;
    if (!read_bounded(reader, address, &listing, error))
        return false;
    if (!listing.data) {
        error_set(error, "cannot list %s: the server has no such page", repository_shown(arena, address));
        return remedy(error, "a mirror of the kernel's tables must list its folders");
    }
    *names = names_in_listing(arena, listing.data);
    return true;
}
