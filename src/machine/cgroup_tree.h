// Tells of cgroups as they are made and removed, through inotify. It keeps a watch for each folder in which
// something of interest may appear, and gives it up when the folder goes.
#pragma once

#include "base/arena.h"

// Folders are full paths, which last only for the call.
struct cgroup_listener {
    bool (*looks_into)(void *context, const char *folder);
    void (*made)(void *context, const char *folder); // it may be known already, or be gone again
    void (*removed)(void *context, const char *folder);
    void *context;
};

struct cgroup_tree;

struct cgroup_tree *cgroup_tree_open(const char *root, struct cgroup_listener listener);

// NULL is allowed. The fd is left for the caller to close, which takes the kernel milliseconds.
void cgroup_tree_close(struct cgroup_tree *tree);

// Readable when there is news; negative without inotify.
int cgroup_tree_fd(const struct cgroup_tree *tree);

// Passes on the news. False if some may have been lost, to a full queue or for lack of watches.
bool cgroup_tree_update(struct cgroup_tree *tree);

// Tells of every folder that is there now as made.
void cgroup_tree_scan(struct cgroup_tree *tree);
