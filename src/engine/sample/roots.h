// The root folders of sampled processes that see other files than xstat does, as in a container. They are
// held open, so that names can still be read when the processes have ended. A root is given as a prefix for
// paths.
#pragma once

#include <sys/types.h>

#include "symbols/mapped_file.h"

struct root {
    struct root_identity {
        uint64_t device, inode, mount_namespace;
    } identity;
    int fd, namespace_fd; // the second keeps what is mounted below the first
    const char *prefix;
};

// Set the arena and leave the rest zero.
struct roots {
    struct arena *arena;
    VEC(struct root) all;
};

// NULL if it is xstat's own, or cannot be had.
const char *roots_of(struct roots *roots, pid_t pid);

// Sets the root of a file that the process mapped from that device. False if it is found under none.
bool roots_locate(struct roots *roots, pid_t pid, dev_t device, struct mapped_file *file);
void roots_close(struct roots *roots);
