#include "engine/sample/roots.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/fds.h"

enum { ROOTS_MAX = 256 };

struct proc_path {
    char text[48];
};

static struct proc_path path_of(pid_t pid, const char *entry)
{
    struct proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s", pid, entry);
    return path;
}

static bool identify(pid_t pid, struct root_identity *identity)
{
    struct stat root, mounts;
    if (stat(path_of(pid, "root").text, &root) < 0 || stat(path_of(pid, "ns/mnt").text, &mounts) < 0)
        return false;
    *identity = (struct root_identity){root.st_dev, root.st_ino, mounts.st_ino};
    return true;
}

static const char *hold(struct roots *roots, pid_t pid, struct root_identity identity)
{
    const int fd = open(path_of(pid, "root").text, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    vec_push(roots->arena, &roots->all,
             {.identity = identity,
              .fd = fd,
              .namespace_fd = open(path_of(pid, "ns/mnt").text, O_RDONLY | O_CLOEXEC),
              .prefix = arena_printf(roots->arena, "/proc/self/fd/%d", fd)});
    return vec_last(&roots->all)->prefix;
}

const char *roots_of(struct roots *roots, pid_t pid)
{
    struct root_identity identity, own;
    if (!identify(pid, &identity) || !identify(getpid(), &own) || memcmp(&identity, &own, sizeof own) == 0)
        return NULL;
    vec_each (root, &roots->all)
        if (memcmp(&identity, &root->identity, sizeof identity) == 0)
            return root->prefix;
    if (!roots->all.count)
        fds_raise_limit();
    return roots->all.count < ROOTS_MAX ? hold(roots, pid, identity) : NULL;
}

static bool is_under(const char *root, struct mapped_file *file)
{
    file->root = root;
    return mapped_file_is_there(file);
}

// Two file systems may have one inode at one path. But an overlay or a subvolume shows stat another device
// than it shows in a mapping, so that counts only where the process cannot be asked.
static bool is_surely_under(const char *root, dev_t device, struct mapped_file *file)
{
    struct arena scratch = {0};
    struct stat status;
    const bool is_there = is_under(root, file) && stat(mapped_file_location(&scratch, file), &status) == 0;
    arena_free(&scratch);
    return is_there && status.st_dev == device;
}

bool roots_locate(struct roots *roots, pid_t pid, dev_t device, struct mapped_file *file)
{
    if (is_surely_under(NULL, device, file) || is_under(roots_of(roots, pid), file))
        return true;
    // It has ended, but others of its container may have been met.
    vec_each (root, &roots->all)
        if (is_surely_under(root->prefix, device, file))
            return true;
    vec_each (root, &roots->all)
        if (is_under(root->prefix, file))
            return true;
    return is_under(NULL, file);
}

void roots_close(struct roots *roots)
{
    vec_each (root, &roots->all) {
        fds_close(&root->fd);
        fds_close(&root->namespace_fd);
    }
}
