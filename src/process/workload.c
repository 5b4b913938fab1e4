#include "process/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cpuset.h"
#include "base/text.h"
#include "machine/family.h"
#include "process/fds.h"
#include "process/signals.h"

enum { READ_END, WRITE_END };

// The child reports when it calls exec, and then an errno if that fails.
struct exec_report {
    struct exec_start {
        int64_t time_ns;
        struct rusage usage;
    } start;
    int64_t cause;
};

static bool has_children(void)
{
    siginfo_t info;
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

static bool redirect(int from, int to)
{
    return from < 0 || from == to || dup2(from, to) >= 0;
}

static void execute(const struct command *command)
{
    char *const *environment = command->environment ? command->environment : environ;
    if (command->program_fd < 0)
        execvpe(command->argv[0], command->argv, environment);
    else if (fcntl(command->program_fd, F_SETFD, 0) == 0 && fcntl(command->kept_fd, F_SETFD, 0) == 0)
        fexecve(command->program_fd, command->argv, environment);
}

static _Noreturn void become_command(const struct command *command, const int *gate, int exec_report)
{
    if (gate[READ_END] >= 0) {
        char go = 0;
        close(gate[WRITE_END]);
        if (read(gate[READ_END], &go, 1) != 1)
            _exit(EXIT_XSTAT_FAILED);
    }
    fds_restore_limit();
    signals_restore();
    struct exec_start start = {.time_ns = clock_now_ns()};
    getrusage(RUSAGE_SELF, &start.usage);
    if (write(exec_report, &start, sizeof start) < 0)
        _exit(EXIT_XSTAT_FAILED);
    if (redirect(command->stdin_fd, STDIN_FILENO) && redirect(command->stdout_fd, STDOUT_FILENO) &&
        redirect(command->stderr_fd, STDERR_FILENO))
        execute(command);
    const int64_t cause = errno;
    _exit(write(exec_report, &cause, sizeof cause) < 0 ? EXIT_XSTAT_FAILED : EXIT_NOT_FOUND);
}

// fork rather than vfork: a vforked child's peak memory starts at xstat's own, which would hide a small
// command's. `gate` is NULL for a child that is not held.
static pid_t fork_with_pipes(const struct command *command, int *exec_report, int *gate)
{
    if (prctl(PR_SET_CHILD_SUBREAPER, !command->is_hook) < 0)
        return -1;
    if (pipe2(exec_report, O_CLOEXEC | O_NONBLOCK) < 0)
        return -1;
    if (gate && pipe2(gate, O_CLOEXEC) < 0)
        return -1;
    return _Fork();
}

bool workload_start(struct arena *arena, const struct command *command, bool held, struct workload *workload,
                    struct error *error)
{
    *workload = (struct workload){.name = command->argv[0], .has_program_fd = command->program_fd >= 0};
    workload->checks_sigchld = command->checks_sigchld;
    workload->io_before_exec = (struct io_bytes){.read = held, .written = sizeof(struct exec_start)};
    if (has_children())
        workload->earlier_children = process_own_children(arena);
    int gate[2] = {-1, -1}, exec_report[2] = {-1, -1};
    char **argv = text_copy_words(command->argv);
    char **environment = command->environment ? text_copy_words(command->environment) : NULL;
    struct command copy = *command;
    copy.argv = argv;
    copy.environment = environment;
    const pid_t pid = fork_with_pipes(command, exec_report, held ? gate : NULL);
    if (pid == 0)
        become_command(&copy, gate, exec_report[WRITE_END]);
    const int cause = errno;
    free(argv);
    free(environment);
    workload->pid = pid;
    fds_close(&gate[READ_END]);
    fds_close(&exec_report[WRITE_END]);
    workload->gate = gate[WRITE_END];
    workload->exec_report = exec_report[READ_END];
    workload->exited = workload->pid < 0;
    if (pid < 0)
        return fail(error, "cannot start '%.200s': %s", workload->name, strerror(cause));
    return true;
}

bool workload_release(struct workload *workload, struct error *error)
{
    if (write(workload->gate, "", 1) != 1)
        return fail(error, "cannot start '%.200s': %s", workload->name, strerror(errno));
    return true;
}

static int64_t timeval_ns(struct timeval time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_usec * 1000;
}

static void add_usage(struct usage *usage, const struct rusage *reaped)
{
    usage->times.user_ns += timeval_ns(reaped->ru_utime);
    usage->times.system_ns += timeval_ns(reaped->ru_stime);
    usage->switches += (uint64_t)(reaped->ru_nvcsw + reaped->ru_nivcsw);
    usage->minor_faults += (uint64_t)reaped->ru_minflt;
    usage->major_faults += (uint64_t)reaped->ru_majflt;
    usage->largest_bytes = MAX(usage->largest_bytes, (uint64_t)reaped->ru_maxrss * 1024);
}

// As wait4 on any child, without waiting. A zombie still shows which signals it ignored.
static pid_t reap_one(struct workload *workload, int *status, struct rusage *reaped)
{
    if (!workload->checks_sigchld)
        return wait4(-1, status, WNOHANG | __WALL, reaped);
    siginfo_t next = {0};
    if (waitid(P_ALL, 0, &next, WEXITED | WNOHANG | WNOWAIT | __WALL) < 0)
        return -1;
    if (!next.si_pid)
        return 0;
    struct arena scratch = {0};
    struct relative process;
    if (next.si_code != CLD_TRAPPED && family_read(&scratch, next.si_pid, &process))
        workload->ignored_sigchld |= process.ignores_children;
    arena_free(&scratch);
    return wait4(next.si_pid, status, WNOHANG | __WALL, reaped);
}

bool workload_reap(struct workload *workload, wait_handler *handler, void *context, struct error *error)
{
    struct rusage reaped;
    int status = 0;
    pid_t pid = 0;
    while ((pid = reap_one(workload, &status, &reaped)) > 0) {
        const bool is_tracee = handler(context, pid, status);
        if (WIFSTOPPED(status) || ints_have(&workload->earlier_children, pid) ||
            (is_tracee && pid != workload->pid))
            continue;
        add_usage(&workload->usage, &reaped);
        if (pid == workload->pid) {
            workload->exited = true;
            workload->wait_status = status;
        }
    }
    workload->has_survivors = pid == 0;
    if (pid < 0 && !workload->exited)
        return fail(error, "cannot wait for '%.200s': %s", workload->name, strerror(errno));
    return true;
}

size_t workload_signal_all(const struct workload *workload, int signal_number)
{
    size_t count = !workload->exited && kill(workload->pid, signal_number) == 0;
    struct arena scratch = {0};
    const int_vec children = has_children() ? process_own_children(&scratch) : (int_vec){0};
    vec_each (child, &children)
        if (*child != workload->pid && !ints_have(&workload->earlier_children, *child))
            count += kill(*child, signal_number) == 0 || signal_number == 0;
    arena_free(&scratch);
    return count;
}

bool workload_finish(struct workload *workload, struct error *error)
{
    struct exec_report report = {0};
    const bool failed =
        workload->exec_report >= 0 && read(workload->exec_report, &report, sizeof report) == sizeof report;
    const int cause = (int)report.cause;
    workload->exec_ns = report.start.time_ns;
    add_usage(&workload->before_exec, &report.start.usage);
    fds_close(&workload->exec_report);
    fds_close(&workload->gate);
    if (!failed)
        return true;
    if (!workload->has_program_fd)
        return workload_fail_to_run(workload->name, cause, error);
    workload->program_fd_error = cause;
    return true;
}

bool workload_fail_to_run(const char *name, int cause, struct error *error)
{
    const bool is_missing = cause == ENOENT || cause == ENOTDIR;
    error_set(error, "cannot run '%.200s': %s", name,
              is_missing && !strchr(name, '/') ? "command not found" : strerror(cause));
    if (is_missing && strchr(name, ' '))
        error_set_remedy(error, "no shell is involved: give the words apart, or use sh -c '...'");
    error->status = is_missing ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
    return false;
}

int workload_exit_status(const struct workload *workload)
{
    const int status = workload->wait_status;
    return WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

bool workload_has_failed_unasked(const struct workload *workload)
{
    return workload_exit_status(workload) && !workload->was_told_to_end;
}

bool workload_gains_privilege(const char *program)
{
    struct stat file;
    struct statvfs mount;
    if (!program || stat(program, &file) < 0)
        return false;
    const bool gains = (file.st_mode & S_ISUID && file.st_uid != getuid()) ||
                       (file.st_mode & S_ISGID && file.st_gid != getgid()) ||
                       (getuid() != 0 && getxattr(program, "security.capability", NULL, 0) > 0);
    if (!gains)
        return getuid() != 0 && access(program, R_OK) < 0 && errno == EACCES;
    return prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1 && statvfs(program, &mount) == 0 &&
           !(mount.f_flag & ST_NOSUID);
}
