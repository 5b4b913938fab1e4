#include "engine/translate/runner/fence.h"

#include <fcntl.h>
#include <unistd.h>

#include "engine/translate/runner/failure.h"
#include "engine/translate/runner/guest.h"
#include "engine/translate/runner/shared.h"

#define PYTHON_CACHE "/__pycache__/"

// The side's own folders that this process has opened, by a hash of their paths within the tree.
static bool was_listed[1 << 16];

static bool *listing_of(const char *rest)
{
    uint32_t hash = 0;
    for (; *rest; rest++)
        hash = hash * 31 + (uint8_t)*rest;
    return &was_listed[hash % LENGTH(was_listed)];
}

// The rest of the path, from its slash on; NULL unless it lies below the folder.
static const char *below(const char *folder, const char *path)
{
    return string_starts_with(path, folder) && path[strlen(folder)] == '/' ? path + strlen(folder) : NULL;
}

static bool find(const char *tree, const char *rest, struct stat *file)
{
    char path[PATH_MAX] = "";
    string_append(path, sizeof path, tree);
    string_append(path, sizeof path, rest);
    return SYSTEM(stat, path, file) == 0;
}

static _Noreturn void stop(enum ledger_fault fault, const char *verb, const char *rest)
{
    char what[LEDGER_TEXT] = "";
    string_append(what, sizeof what, verb);
    string_append(what, sizeof what, orders->fence.origin);
    string_append(what, sizeof what, rest);
    failure_stop(fault, what, 0);
}

// Python opens D/__pycache__/NAME.TAG.pyc, and not the D/NAME.py that it stands for.
static void name_source(char *path)
{
    char *name = path + (string_basename(path) - path), *cache = name - strlen(PYTHON_CACHE);
    if ((size_t)(name - path) < strlen(PYTHON_CACHE) || !string_starts_with(cache, PYTHON_CACHE))
        return;
    for (cache++; *name && *name != '.'; name++)
        *cache++ = *name;
    memcpy(cache, ".py", sizeof ".py");
}

// A side that links to the user's file has no copy. What only the other side has is source too.
static bool is_copied(const char *rest, const struct stat *original)
{
    struct stat copy = {0};
    return (find(orders->fence.tree, rest, &copy) || find(orders->fence.other_tree, rest, &copy)) &&
           (copy.st_dev != original->st_dev || copy.st_ino != original->st_ino);
}

// A search path that has the side's own folder first reaches the user's for each name that neither has. A
// TMPDIR in the tree is opened for its own sake.
static bool is_harmless_folder(const char *path, const char *rest)
{
    return *listing_of(rest) || below(path, orders->fence.tree);
}

void fence_check_file(int fd)
{
    const struct ordered_fence *fence = &orders->fence;
    char path[PATH_MAX];
    struct stat file = {0};
    if (!*fence->origin || fd < 0)
        return;
    if (LOAD(ledger->fault) == FAULT_STRAYED)
        failure_stop(FAULT_STRAYED, "", 0);
    shared_read_path(fd, path, sizeof path);
    const char *own = below(fence->tree, path);
    if (own && SYSTEM(fstat, fd, &file) == 0 && S_ISDIR(file.st_mode))
        *listing_of(own) = true;
    const char *rest = own ? NULL : below(fence->origin, path);
    if (!rest || SYSTEM(fcntl, fd, F_GETFL) & O_PATH)
        return;
    name_source(path);
    if (SYSTEM(stat, path, &file) < 0 || (S_ISDIR(file.st_mode) && is_harmless_folder(path, rest)))
        return;
    if (is_copied(rest, &file))
        stop(FAULT_STRAYED, "opened ", rest);
}

static bool is_in_searched_folder(const char *path)
{
    const size_t length = (size_t)(string_basename(path) - path) - 1;
    for (const char *at = orders->fence.searched; *at; at++)
        if (*at == ':' && memcmp(at + 1, path, length) == 0 && at[1 + length] == ':')
            return true;
    return false;
}

// A search of PATH would go on, and find another program of that name.
static void check_missing(uint64_t path_at)
{
    char path[PATH_MAX];
    struct stat file = {0};
    if (!*orders->fence.searched || !path_at || guest_read_string(path, path_at, sizeof path) != 0)
        return;
    const char *rest = below(orders->fence.tree, path);
    if (rest && is_in_searched_folder(path) && find(orders->fence.origin, rest, &file) &&
        S_ISREG(file.st_mode) && file.st_mode & S_IXUSR)
        stop(FAULT_LOST_PROGRAM, "looked in PATH for ", rest);
}

// The program's own seccomp filter may forbid the calls that a check makes.
void fence_check_call(const struct thread *thread, const struct call *call, int64_t result)
{
    if (!*orders->fence.origin || thread->process->is_filtered)
        return;
    switch (call->number) {
    case SYS_open:
    case SYS_openat:
    case SYS_openat2:
    case SYS_creat:
        if (result >= 0)
            fence_check_file((int)result);
        break;
    case SYS_execve:
    case SYS_stat:
    case SYS_access:
        if (result == -ENOENT)
            check_missing(call->arguments[0]);
        break;
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_faccessat:
    case SYS_faccessat2:
        if (result == -ENOENT)
            check_missing(call->arguments[1]);
        break;
    default:
        break;
    }
}
