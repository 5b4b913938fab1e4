#include "engine/translate/runner/self.h"

#include <fcntl.h>

#include "engine/translate/runner/guest.h"
#include "engine/translate/runner/shared.h"

static bool leads_to_image(int folder, const char *path)
{
    struct stat file = {0};
    return SYSTEM(newfstatat, folder, path, &file, 0) == 0 && shared_is_image(&file);
}

static void name_descriptor(char link[SELF_PATH_BYTES], const char *exe, int fd)
{
    const size_t length = strlen(exe) - strlen("exe");
    memcpy(link, exe, length);
    link[length] = '\0';
    string_append(link, SELF_PATH_BYTES, "fd/");
    string_append_number(link, SELF_PATH_BYTES, (uint64_t)fd, 10);
}

// Another process has its descriptors where this one has, unless one of them has had to move them.
bool self_stand_in(const struct process *process, int folder, const char *path, char other[SELF_PATH_BYTES])
{
    if (!string_equal(string_basename(path), "exe") ||
        strlen(path) >= SELF_PATH_BYTES - sizeof "fd/2147483647" || !leads_to_image(folder, path))
        return false;
    name_descriptor(other, path, process->fds[OWN_IMAGE]);
    if (!leads_to_image(folder, other))
        return false;
    name_descriptor(other, path, process->fds[OWN_PROGRAM]);
    return true;
}

void self_redirect(const struct process *process, struct call *call, char other[SELF_PATH_BYTES])
{
    static const struct {
        uint16_t number;
        uint8_t path, flags; // which arguments
        uint32_t no_follow;
    } calls[] = {
        {SYS_open, 0, 1, O_NOFOLLOW},
        {SYS_openat, 1, 2, O_NOFOLLOW},
        {SYS_openat2, 1, 0, 0},
        {SYS_readlink, 0, 0, 0},
        {SYS_readlinkat, 1, 0, 0},
        {SYS_stat, 0, 0, 0},
        {SYS_newfstatat, 1, 3, AT_SYMLINK_NOFOLLOW},
        {SYS_statx, 1, 2, AT_SYMLINK_NOFOLLOW},
    };
    for (size_t i = 0; i < LENGTH(calls); i++) {
        if (calls[i].number != call->number || call->arguments[calls[i].flags] & calls[i].no_follow)
            continue;
        char path[SELF_PATH_BYTES];
        uint64_t *path_at = &call->arguments[calls[i].path];
        if (*path_at && guest_read_string(path, *path_at, sizeof path) == 0 &&
            self_stand_in(process, calls[i].path ? (int)call->arguments[0] : AT_FDCWD, path, other))
            *path_at = (uint64_t)other;
    }
}
