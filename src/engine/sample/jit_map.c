#include "engine/sample/jit_map.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "machine/process.h"

struct jit_map jit_map_of(struct roots *roots, pid_t pid, int64_t started_ns)
{
    struct process_identity identity = {.owner = geteuid(), .inner_pid = pid, .started_ns = INT64_MAX};
    process_identify(pid, &identity);
    return (struct jit_map){.root = roots_of(roots, pid),
                            .inner_pid = identity.inner_pid,
                            .owner = identity.owner,
                            .started_ns = started_ns ? started_ns : identity.started_ns};
}

static int64_t monotonic_ns(int64_t wall_ns)
{
    return wall_ns - clock_read_ns(CLOCK_REALTIME) + clock_now_ns();
}

// A file's times lag by up to a tick of the kernel's clock.
static const char *objection_to(const struct jit_map *map, const struct stat *status)
{
    const int64_t tick_ns = 10 * NS_PER_MS, written_ns = monotonic_ns(clock_ns_of(status->st_mtim));
    if (!S_ISREG(status->st_mode) || status->st_nlink > 1)
        return "it is a link, or not a regular file";
    if (status->st_uid != map->owner)
        return "the process's owner does not own it";
    if (written_ns < map->started_ns - tick_ns)
        return "it is older than the process";
    if (map->replaced_ns && written_ns > map->replaced_ns)
        return "a later process with that id has written to it";
    return NULL;
}

// Only a handle, since to open a device or a FIFO has effects. In a container, a link at /tmp would lead out.
static int find(const struct jit_map *map, struct stat *status)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/tmp", map->root ? map->root : "");
    const int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC | (map->root ? O_NOFOLLOW : 0));
    if (folder < 0)
        return -1;
    snprintf(path, sizeof path, "perf-%d.map", map->inner_pid);
    const int handle = openat(folder, path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    close(folder);
    if (handle < 0 || fstat(handle, status) == 0)
        return handle;
    close(handle);
    return -1;
}

FILE *jit_map_open(const struct jit_map *map, const char **refusal)
{
    struct stat status;
    const int handle = find(map, &status);
    *refusal = handle < 0 ? NULL : objection_to(map, &status);
    if (handle < 0)
        return NULL;
    const int fd = *refusal ? -1 : file_reopen(handle);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file && !*refusal)
        *refusal = "it cannot be opened";
    close(handle);
    return file;
}

int64_t jit_map_born_ns(FILE *file)
{
    struct statx status;
    if (statx(fileno(file), "", AT_EMPTY_PATH, STATX_BTIME, &status) < 0 || !(status.stx_mask & STATX_BTIME))
        return 0;
    return monotonic_ns(status.stx_btime.tv_sec * NS_PER_SECOND + status.stx_btime.tv_nsec);
}

uint64_t jit_map_size(const struct jit_map *map)
{
    struct stat status;
    const int handle = find(map, &status);
    if (handle < 0)
        return 0;
    close(handle);
    return objection_to(map, &status) ? 0 : (uint64_t)status.st_size;
}
