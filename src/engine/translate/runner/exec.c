#include "engine/translate/runner/exec.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "engine/translate/runner/actions.h"
#include "engine/translate/runner/descriptors.h"
#include "engine/translate/runner/fence.h"
#include "engine/translate/runner/guest.h"
#include "engine/translate/runner/layout.h"
#include "engine/translate/runner/loader.h"
#include "engine/translate/runner/repeatable.h"
#include "engine/translate/runner/self.h"
#include "engine/translate/runner/shared.h"
#include "engine/translate/runner/signals.h"

enum { MOST_SCRIPTS = 5 }; // each the interpreter of the last, as the kernel allows

// The kernel's limit for all arguments and variables, pointers included.
#define MOST_POINTERS (6 * MIB / sizeof(uint64_t))

struct execution {
    int folder, flags;
    uint64_t argv_at, environment_at;
    char name[PATH_MAX + 32]; // the path as the new program is to know it
    char heads[MOST_SCRIPTS + 1][FORMAT_HEAD_BYTES];
    struct script scripts[MOST_SCRIPTS];
    size_t script_count;
    const char *obstacle; // why it cannot be translated
};

// Makes the call with the program's own mask and ignored signals, which the next program inherits.
static int64_t replace_process(struct thread *thread, const struct call *call)
{
    const struct call set_mask = {SYS_rt_sigprocmask,
                                  {SIG_SETMASK, (uint64_t)&thread->mask, 0, sizeof thread->mask}};
    const bool masks_differ = thread->mask != signals_real_mask(thread);
    actions_prepare_exec(thread->process);
    int64_t result = masks_differ ? entry_call(&set_mask) : 0;
    if (result == 0)
        result = entry_call(call);
    actions_resume(thread->process);
    const uint64_t segv = SIGNAL_BIT(SIGSEGV);
    if (masks_differ)
        SYSTEM(rt_sigprocmask, SIG_UNBLOCK, &segv, NULL, sizeof segv);
    return result;
}

// The run is spoilt before the call, since nothing comes after one that succeeds.
static int64_t run_natively(struct thread *thread, const struct execution *it, const struct call *call)
{
    char *text = ledger->untranslated_text;
    if (__atomic_fetch_add(&ledger->untranslated, 1, __ATOMIC_SEQ_CST) == 0) {
        *text = '\0';
        string_append(text, LEDGER_TEXT,
                      it->script_count ? it->scripts[it->script_count - 1].interpreter : it->name);
        string_append(text, LEDGER_TEXT, it->obstacle);
    }
    descriptors_keep_in_exec(thread->process, false);
    const int64_t result = replace_process(thread, call);
    descriptors_keep_in_exec(thread->process, true);
    __atomic_fetch_sub(&ledger->untranslated, 1, __ATOMIC_SEQ_CST);
    return result;
}

static bool gains_privilege(int fd, const struct stat *file)
{
    struct statfs mount = {0};
    const bool sets_user = file->st_mode & S_ISUID && file->st_uid != SYSTEM(geteuid);
    const bool sets_group =
        file->st_mode & S_ISGID && file->st_mode & S_IXGRP && file->st_gid != SYSTEM(getegid);
    if (!sets_user && !sets_group &&
        (SYSTEM(fgetxattr, fd, "security.capability", NULL, 0) <= 0 || SYSTEM(geteuid) == 0))
        return false;
    SYSTEM(fstatfs, fd, &mount);
    return !(mount.f_flags & ST_NOSUID) && SYSTEM(prctl, PR_GET_NO_NEW_PRIVS) != 1;
}

// Since Linux 6.14 the kernel can be asked, which also tells what security modules would say, and whether the
// file is open for writing.
static bool is_refused_by_kernel(int folder, const char *path, int flags)
{
    enum { ONLY_CHECK = 0x10000 }; // AT_EXECVE_CHECK
    const char *const argv[] = {"", NULL};
    const int64_t result = SYSTEM(execveat, folder, path, argv, NULL, flags | ONLY_CHECK);
    return result == -EACCES || result == -ETXTBSY;
}

// A descriptor to read the file by, or -errno. Kernels before 5.8 can check only the real user's right.
static int open_executable(const struct process *process, int folder, const char *path, int flags)
{
    char stand_in[SELF_PATH_BYTES];
    if (self_stand_in(process, folder, path, stand_in))
        path = stand_in;
    struct stat file = {0};
    const int64_t found = SYSTEM(newfstatat, folder, path, &file, flags);
    if (found < 0 || !S_ISREG(file.st_mode))
        return found < 0 ? (int)found : -EACCES;
    if (shared_is_image(&file)) // by a link to /proc/self/exe
        return (int)SYSTEM(fcntl, process->fds[OWN_PROGRAM], F_DUPFD_CLOEXEC, 0);
    int64_t allowed = SYSTEM(faccessat2, folder, path, X_OK, flags | AT_EACCESS);
    if ((allowed == -ENOSYS || allowed == -EPERM) && *path)
        allowed = SYSTEM(faccessat, folder, path, X_OK);
    if (allowed < 0 || is_refused_by_kernel(folder, path, flags))
        return -EACCES;
    if (!*path && !(SYSTEM(fcntl, folder, F_GETFL) & O_PATH))
        return (int)SYSTEM(fcntl, folder, F_DUPFD_CLOEXEC, 0);
    const struct fd_link link = fd_link_of(folder);
    return (int)SYSTEM(openat, folder, *path ? path : link.path, O_RDONLY | O_CLOEXEC);
}

// Follows scripts to an ELF file, and gives its descriptor; or a negative number, with the obstacle set.
static int find_program(const struct process *process, struct execution *it, int fd)
{
    for (; fd >= 0; it->script_count++) {
        char *head = it->heads[it->script_count];
        struct script *script = &it->scripts[it->script_count];
        fence_check_file(fd);
        memset(head, 0, FORMAT_HEAD_BYTES);
        SYSTEM(pread64, fd, head, FORMAT_HEAD_BYTES, 0);
        if (it->script_count == MOST_SCRIPTS || !formats_read_script(head, script))
            break;
        SYSTEM(close, fd);
        fd = open_executable(process, AT_FDCWD, script->interpreter, 0);
    }
    struct stat file = {0};
    if (fd < 0 || SYSTEM(fstat, fd, &file) < 0)
        it->obstacle = " cannot be opened for reading";
    else if (gains_privilege(fd, &file))
        it->obstacle = " gains privilege";
    else if (!loader_can_load(fd))
        it->obstacle = " is not an x86-64 program that the engine can load";
    return fd;
}

// Copies a list of pointers up to its NULL, and gives the end of the copy; NULL if it cannot be read.
static uint64_t *copy_list(uint64_t *to, const uint64_t *limit, uint64_t from)
{
    for (; from; to++, from += sizeof *to) {
        if (to >= limit || !guest_read(to, from, sizeof *to))
            return NULL;
        if (!*to)
            break;
    }
    return to;
}

static size_t length_of_list(uint64_t list)
{
    size_t length = 0;
    for (uint64_t item = 0; list && length < MOST_POINTERS &&
                            guest_read(&item, list + length * sizeof item, sizeof item) && item;)
        length++;
    return length;
}

// A script's name takes the place of its first argument, behind each interpreter and its argument.
static uint64_t *make_argv(const struct execution *it, uint64_t *argv, const uint64_t *limit)
{
    for (size_t i = it->script_count; i--;) {
        *argv++ = (uint64_t)it->scripts[i].interpreter;
        if (it->scripts[i].argument)
            *argv++ = (uint64_t)it->scripts[i].argument;
    }
    uint64_t *end = copy_list(argv, limit, it->argv_at);
    if (!end)
        return NULL;
    if (end == argv)
        *end++ = (uint64_t) "";
    if (it->script_count)
        *argv = (uint64_t)it->name;
    return end;
}

static int64_t run_translated(struct thread *thread, const struct execution *it, int fd)
{
    char handover[sizeof it->name + 128] = HANDOVER;
    const uint64_t numbers[HANDED_COUNT] = {[HANDED_LEDGER_FD] = (uint64_t)thread->process->fds[OWN_LEDGER],
                                            [HANDED_PROGRAM_FD] = (uint64_t)fd,
                                            [HANDED_RECORD] = thread->record,
                                            [HANDED_SEED] = repeatable_seed(),
                                            [HANDED_IS_FILTERED] = thread->process->is_filtered};
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        string_append_number(handover, sizeof handover, numbers[i], 10);
        string_append(handover, sizeof handover, ",");
    }
    string_append(handover, sizeof handover, it->name);
    const size_t count =
        length_of_list(it->argv_at) + length_of_list(it->environment_at) + 2 * (size_t)MOST_SCRIPTS + 4;
    thread->scratch_size = (count + 2) * sizeof(uint64_t);
    const int64_t lists =
        SYSTEM(mmap, 0, thread->scratch_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (lists <= 0)
        return -ENOMEM;
    thread->scratch = (uint64_t)lists;
    uint64_t *argv = pointer_to(thread->scratch), *argv_end = make_argv(it, argv, argv + count);
    uint64_t *end = argv_end ? copy_list(argv_end + 1, argv + count, it->environment_at) : NULL;
    int64_t result = count > MOST_POINTERS ? -E2BIG : -EFAULT;
    if (end) {
        *end = (uint64_t)handover;
        SYSTEM(fcntl, fd, F_SETFD, 0);
        result = replace_process(thread,
                                 &(struct call){SYS_execveat,
                                                {(uint64_t)thread->process->fds[OWN_IMAGE], (uint64_t) "",
                                                 (uint64_t)argv, (uint64_t)(argv_end + 1), AT_EMPTY_PATH}});
    }
    SYSTEM(munmap, thread->scratch, thread->scratch_size);
    thread->scratch = 0;
    return result;
}

// A file that is named by a descriptor is known by a path under /dev/fd. True if that outlasts the exec.
static bool make_name(struct execution *it, const char *path)
{
    const bool is_by_fd = it->folder != AT_FDCWD && *path != '/';
    *it->name = '\0';
    if (is_by_fd) {
        string_append(it->name, sizeof it->name, "/dev/fd/");
        string_append_number(it->name, sizeof it->name, (uint64_t)it->folder, 10);
        string_append(it->name, sizeof it->name, *path ? "/" : "");
    }
    string_append(it->name, sizeof it->name, path);
    return !is_by_fd || SYSTEM(fcntl, it->folder, F_GETFD) == 0;
}

int64_t exec_execve(struct thread *thread, struct call *call)
{
    const bool has_folder = call->number == SYS_execveat;
    const uint64_t *arguments = call->arguments + has_folder;
    struct execution it = {.folder = has_folder ? (int)call->arguments[0] : AT_FDCWD,
                           .flags = has_folder ? (int)arguments[3] : 0,
                           .argv_at = arguments[1],
                           .environment_at = arguments[2]};
    char path[PATH_MAX];
    const int unreadable = guest_read_string(path, arguments[0], sizeof path);
    if (unreadable)
        return unreadable;
    if (it.flags & ~(AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW)) // the kernel refuses them, or only checks the file
        return entry_call(call);
    const bool has_lasting_name = make_name(&it, path);
    int fd = open_executable(thread->process, it.folder, path, it.flags);
    if (fd == -ENOENT)
        return fd;
    fd = find_program(thread->process, &it, fd);
    if (it.script_count && !has_lasting_name) // the kernel refuses that
        it.obstacle = " could not find its script";
    if (thread->is_debugged)
        it.obstacle = " is run by a debugger";
    int64_t result = it.obstacle ? 0 : run_translated(thread, &it, fd);
    if (result == -EPERM || result == -EACCES || result == -ENOSYS)
        it.obstacle = " is in a sandbox that does not let the engine start";
    if (it.obstacle)
        result = run_natively(thread, &it, call);
    if (fd >= 0)
        SYSTEM(close, fd);
    return result;
}
