#include "engine/trace/privilege.h"

#include <endian.h>
#include <errno.h>
#include <limits.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/trace/loader.h"
#include "machine/process.h"

static uint64_t capabilities_of(const char *exe)
{
    struct vfs_ns_cap_data stored = {0};
    if (getxattr(exe, "security.capability", &stored, sizeof stored) < 0)
        return 0;
    return (uint64_t)le32toh(stored.data[1].permitted) << 32 | le32toh(stored.data[0].permitted);
}

// Whether the task lacks something that the file would have given it untraced.
static bool was_denied(struct arena *arena, pid_t tid, const char *exe, const struct stat *file)
{
    const bool sets_user = file->st_mode & S_ISUID;
    const bool sets_group = (file->st_mode & S_ISGID) && (file->st_mode & S_IXGRP);
    const uint64_t capabilities = sets_user && file->st_uid == 0 ? UINT64_MAX : capabilities_of(exe);
    if (!sets_user && !sets_group && !capabilities)
        return false;
    struct statvfs mount;
    if (statvfs(exe, &mount) == 0 && mount.f_flag & ST_NOSUID)
        return false;
    const char *status = process_status(arena, tid);
    if (!status || process_status_number(status, "\nNoNewPrivs:", 0, 10))
        return false;
    enum { EFFECTIVE = 1 };
    if (sets_user && process_status_number(status, "\nUid:", EFFECTIVE, 10) != file->st_uid)
        return true;
    if (sets_group && process_status_number(status, "\nGid:", EFFECTIVE, 10) != file->st_gid)
        return true;
    return capabilities & process_status_number(status, "\nCapBnd:", 0, 16) &
           ~process_status_number(status, "\nCapPrm:", 0, 16);
}

static bool leads_to(struct arena *arena, pid_t tid, const char *path, const struct stat *file)
{
    struct stat found;
    if (stat(arena_printf(arena, "/proc/%d/%s/%s", tid, *path == '/' ? "root" : "cwd", path), &found) < 0)
        return false;
    return file_is_one_inode(&found, file);
}

// The path that the exec was given keeps the process's name, but it may be a script's, or a closed file's.
// NULL if there is none.
static const char *find_path(struct arena *arena, pid_t tid, const char *program, const struct stat *file)
{
    struct auxiliary auxiliary;
    char *given = arena_array(arena, char, PATH_MAX + 1);
    if (loader_read_auxiliary(tid, &auxiliary)) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it is the other process's address
        const struct iovec remote = {(void *)auxiliary.given_path, PATH_MAX};
        process_vm_readv(tid, &(struct iovec){given, PATH_MAX}, 1, &remote, 1, 0);
    }
    if (leads_to(arena, tid, given, file))
        return given;
    return leads_to(arena, tid, program, file) ? program : NULL;
}

static bool fail_to_restore(const char *program, struct error *error)
{
    error_set(error, "%s was denied its privilege, because it was traced", program);
    return remedy(error, "run xstat as root, with CAP_SYS_PTRACE");
}

// A program's stack starts with argc, the arguments, a null pointer and the environment.
static bool prepare(struct arena *arena, pid_t tid, const char *exe, const struct stat *file,
                    struct second_exec *exec, struct error *error)
{
    char *program = arena_array(arena, char, PATH_MAX + 1);
    if (readlink(exe, program, PATH_MAX) < 0)
        return fail_to_restore("a program", error);
    struct registers registers;
    const char *path = find_path(arena, tid, program, file);
    if (!path || !registers_read(tid, &registers))
        return fail_to_restore(program, error);
    const uint64_t argc = (uint64_t)ptrace(PTRACE_PEEKDATA, tid, registers.sp, NULL);
    const uint64_t argv = registers.sp + sizeof argc;
    *exec = (struct second_exec){program, path, registers.pc, argv, argv + (argc + 1) * sizeof argv};
    return true;
}

bool privilege_check(struct arena *arena, pid_t tid, struct second_exec *exec, struct error *error)
{
    const char *exe = arena_printf(arena, "/proc/%d/exe", tid);
    struct stat file;
    if (stat(exe, &file) == 0)
        return !was_denied(arena, tid, exe, &file) || prepare(arena, tid, exe, &file, exec, error);
    if (errno != EACCES)
        return true;
    const char *name = process_name(arena, tid);
    error_set(error,
              "%s cannot be read, so it cannot be traced; if it is set-uid, it was denied its privilege",
              name ? name : "a program");
    return remedy(error, "run xstat as root, with CAP_SYS_PTRACE");
}

bool privilege_can_exec(const struct second_exec *exec, pid_t tid)
{
    struct registers registers;
    return registers_read(tid, &registers) && registers.pc != exec->first_pc;
}

// The path goes where the stack is unused. The kernel starts it with far more room than that takes.
bool privilege_exec(const struct second_exec *exec, pid_t tid, struct error *error)
{
    enum { RED_ZONE = 128 };
    struct registers registers;
    if (!registers_read(tid, &registers))
        return fail_to_restore(exec->program, error);
    const size_t size = strlen(exec->path) + 1;
    const uint64_t path = registers.sp - RED_ZONE - size;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is the other process's address
    const struct iovec local = {(void *)exec->path, size}, remote = {(void *)path, size};
    if (process_vm_writev(tid, &local, 1, &remote, 1, 0) != (ssize_t)size)
        return fail_to_restore(exec->program, error);
    const struct system_call call = {.number = SYS_execve, .arguments = {path, exec->argv, exec->envp}};
    if (!registers_replace_call(tid, &registers, &call))
        return fail_to_restore(exec->program, error);
    return true;
}
