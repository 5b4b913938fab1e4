#include "machine/cgroup_tree.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

struct watch {
    int id;
    char *folder; // from malloc
};

struct cgroup_tree {
    struct arena arena;
    const char *root;
    struct cgroup_listener listener;
    int fd;
    VEC(struct watch) watches;
    bool lacks_watches;
};

struct cgroup_tree *cgroup_tree_open(const char *root, struct cgroup_listener listener)
{
    struct arena arena = {0};
    struct cgroup_tree *tree = arena_new(&arena, struct cgroup_tree);
    *tree = (struct cgroup_tree){
        .arena = arena, .root = root, .listener = listener, .fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK)};
    return tree;
}

void cgroup_tree_close(struct cgroup_tree *tree)
{
    if (!tree)
        return;
    vec_each (watch, &tree->watches)
        free(watch->folder);
    struct arena arena = tree->arena;
    arena_free(&arena);
}

int cgroup_tree_fd(const struct cgroup_tree *tree)
{
    return tree->fd;
}

static struct watch *find_watch(const struct cgroup_tree *tree, int id)
{
    vec_each (watch, &tree->watches)
        if (watch->id == id)
            return watch;
    return NULL;
}

// The kernel keeps the watch of a removed cgroup, and a user may have only so many.
static void drop_watch(struct cgroup_tree *tree, struct watch *watch)
{
    inotify_rm_watch(tree->fd, watch->id);
    free(watch->folder);
    *watch = tree->watches.items[--tree->watches.count];
}

static struct watch *watch_of(const struct cgroup_tree *tree, const char *folder)
{
    vec_each (watch, &tree->watches)
        if (text_equal(watch->folder, folder))
            return watch;
    return NULL;
}

static void add_watch(struct cgroup_tree *tree, const char *folder)
{
    const int id = inotify_add_watch(tree->fd, folder, IN_CREATE | IN_DELETE | IN_ONLYDIR);
    tree->lacks_watches |= id < 0 && errno != ENOENT && errno != ENODEV;
    if (id < 0 || find_watch(tree, id))
        return;
    struct watch *namesake = watch_of(tree, folder);
    if (namesake)
        drop_watch(tree, namesake);
    vec_push(&tree->arena, &tree->watches, {id, strdup(folder)});
    if (!vec_last(&tree->watches)->folder)
        arena_out_of_memory();
}

// The watch comes before the listing, so that a new folder is in one of the two.
static void enter(struct cgroup_tree *tree, const char *folder)
{
    const struct cgroup_listener *listener = &tree->listener;
    listener->made(listener->context, folder);
    if (!listener->looks_into(listener->context, folder))
        return;
    add_watch(tree, folder);
    struct arena scratch = {0};
    string_vec children = {0};
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (entry->d_type == DT_DIR && !text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            vec_push(&scratch, &children, arena_printf(&scratch, "%s/%s", folder, entry->d_name));
    if (listing)
        closedir(listing);
    vec_each (child, &children)
        enter(tree, *child);
    arena_free(&scratch);
}

void cgroup_tree_scan(struct cgroup_tree *tree)
{
    for (size_t i = tree->watches.count; i-- > 0;)
        if (!file_is_folder(tree->watches.items[i].folder))
            drop_watch(tree, &tree->watches.items[i]);
    tree->lacks_watches = false;
    enter(tree, tree->root);
}

static void tell(struct arena *arena, struct cgroup_tree *tree, const struct inotify_event *event)
{
    const struct watch *parent = find_watch(tree, event->wd);
    if (!parent || !(event->mask & IN_ISDIR))
        return;
    const char *folder = arena_printf(arena, "%s/%s", parent->folder, event->name);
    if (event->mask & IN_CREATE) {
        enter(tree, folder);
        return;
    }
    tree->listener.removed(tree->listener.context, folder);
    struct watch *own = watch_of(tree, folder);
    if (own && !file_is_folder(folder))
        drop_watch(tree, own);
}

// Only what has been queued by now, so that a storm of cgroups cannot keep the caller here.
bool cgroup_tree_update(struct cgroup_tree *tree)
{
    int queued = 0;
    if (ioctl(tree->fd, FIONREAD, &queued) < 0)
        return false;
    struct arena scratch = {0};
    char *events = arena_alloc(&scratch, (size_t)queued + 1, 1);
    const ssize_t size = queued ? read(tree->fd, events, (size_t)queued) : 0;
    bool is_whole = size >= 0;
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const void *)(events + at);
        is_whole &= !(event->mask & IN_Q_OVERFLOW);
        tell(&scratch, tree, event);
        at += (ssize_t)(sizeof *event + event->len);
    }
    arena_free(&scratch);
    return is_whole && !tree->lacks_watches;
}
