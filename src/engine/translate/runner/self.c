#include "engine/translate/runner/self.h"

#include <fcntl.h>

#include "engine/translate/runner/guest.h"
#include "engine/translate/runner/shared.h"

enum { LONGEST_LINK = 128 }; // of such a link's own path

// The file stat beside the link starts with the task's id.
static int32_t task_behind(int folder, const char *path)
{
    char sibling[LONGEST_LINK + 1] = "", text[16] = "";
    string_append(sibling, sizeof sibling, path);
    sibling[strlen(sibling) - strlen("exe")] = '\0';
    string_append(sibling, sizeof sibling, "stat");
    const int64_t fd = SYSTEM(openat, folder, sibling, O_RDONLY | O_CLOEXEC);
    SYSTEM(read, fd, text, sizeof text - 1);
    SYSTEM(close, fd);
    return (int32_t)string_take_number(&(const char *){text});
}

const char *self_program_behind(int folder, const char *path)
{
    struct stat file = {0};
    if (!string_equal(string_basename(path), "exe") || strlen(path) >= LONGEST_LINK ||
        SYSTEM(newfstatat, folder, path, &file, 0) < 0 || !shared_is_image(&file))
        return NULL;
    const bool is_own =
        string_starts_with(path, "/proc/self/") || string_starts_with(path, "/proc/thread-self/");
    const int32_t task = is_own ? 0 : task_behind(folder, path);
    const char *program = !task || task == SYSTEM(getpid) ? NULL : shared_program_of(task);
    if (!program)
        program = program_path;
    return *program ? program : NULL;
}

static const char *program_behind(int folder, uint64_t path_at)
{
    char path[LONGEST_LINK];
    return path_at && guest_read_string(path, path_at, sizeof path) == 0 ? self_program_behind(folder, path)
                                                                         : NULL;
}

int64_t self_readlink(struct thread *thread, struct call *call)
{
    (void)thread;
    const bool has_folder = call->number == SYS_readlinkat;
    const uint64_t *it = call->arguments + has_folder;
    const char *program = program_behind(has_folder ? (int)call->arguments[0] : AT_FDCWD, it[0]);
    if (!program || (int)it[2] <= 0)
        return entry_call(call);
    const size_t size = MIN(strlen(program), (uint32_t)it[2]);
    return guest_write(it[1], program, size) ? (int64_t)size : -EFAULT;
}

void self_redirect(struct call *call)
{
    static const struct {
        uint16_t number;
        uint8_t path, flags; // which arguments
        uint32_t no_follow;
    } calls[] = {
        {SYS_open, 0, 1, O_NOFOLLOW},
        {SYS_openat, 1, 2, O_NOFOLLOW},
        {SYS_stat, 0, 0, 0},
        {SYS_newfstatat, 1, 3, AT_SYMLINK_NOFOLLOW},
        {SYS_statx, 1, 2, AT_SYMLINK_NOFOLLOW},
    };
    for (size_t i = 0; i < LENGTH(calls); i++) {
        if (calls[i].number != call->number || call->arguments[calls[i].flags] & calls[i].no_follow)
            continue;
        uint64_t *path = &call->arguments[calls[i].path];
        const char *program = program_behind(calls[i].path ? (int)call->arguments[0] : AT_FDCWD, *path);
        if (program)
            *path = (uint64_t)program;
    }
}
