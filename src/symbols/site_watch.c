#include "symbols/site_watch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

// Enough to tell another build from a file that was only touched, or copied again.
struct excerpt {
    char head[2048]; // with the build id
    char code[256];
};

struct site_watch {
    const struct loaded_file *file;
    uint64_t position;
    struct excerpt excerpt;
    enum site_change worst;
};

static bool read_excerpt(const struct site_watch *watch, struct excerpt *excerpt)
{
    *excerpt = (struct excerpt){0};
    const int fd = open(watch->file->home, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    const bool is_read = pread(fd, excerpt->head, sizeof excerpt->head, 0) >= 0 &&
                         pread(fd, excerpt->code, sizeof excerpt->code, (off_t)watch->position) >= 0;
    close(fd);
    return is_read;
}

struct site_watch *site_watch_new(struct arena *arena, const struct loaded_file *file, uint64_t position)
{
    struct site_watch watch = {.file = file, .position = position};
    read_excerpt(&watch, &watch.excerpt);
    return arena_copy(arena, &watch, 1, sizeof watch);
}

static enum site_change change_now(const struct site_watch *watch)
{
    const struct stat *before = &watch->file->home_status;
    struct stat now;
    // A path into a container ends with its process. Any other may have held another file meanwhile.
    if (stat(watch->file->home, &now) < 0)
        return !before->st_ino || text_starts_with(watch->file->home, "/proc/") ? SITE_UNCHANGED
                                                                                : SITE_REPLACED;
    if (!file_is_one_inode(&now, before))
        return SITE_REPLACED;
    if (now.st_size != before->st_size)
        return SITE_REWRITTEN;
    struct excerpt excerpt;
    const bool differs =
        read_excerpt(watch, &excerpt) && memcmp(&excerpt, &watch->excerpt, sizeof excerpt) != 0;
    return differs ? SITE_REWRITTEN : SITE_UNCHANGED;
}

enum site_change site_watch_look(struct site_watch *watch)
{
    const enum site_change change = change_now(watch);
    watch->worst = MAX(watch->worst, change);
    return watch->worst;
}
