// Starting, replacing and ending processes. Files are made in the current folder.
#include <fcntl.h>
#include <linux/sched.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "behaviours.h"

BEHAVIOUR(just_work, "work", HELPER)
{
    work();
}

BEHAVIOUR(forked, "process-fork", 4)
{
    work();
    const pid_t child = fork();
    if (child == 0 && fork() == 0) {
        work();
        _exit(0);
    }
    if (child == 0) {
        wait(NULL);
        work();
        _exit(3);
    }
    show_end_of(child);
    work();
}

// NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork): the case in point
BEHAVIOUR(vforked, "process-vfork", 4)
{
    static volatile int written;
    for (volatile int executes = 0; executes < 2; executes++) {
        const pid_t child = vfork();
        if (child == 0) {
            work();
            written++;
            signal(SIGUSR1, SIG_IGN); // the child's own
            if (executes)
                become("work");
            _exit(4);
        }
        SHOW(written);
        show_end_of(child);
    }
    SHOW(signal(SIGUSR1, SIG_DFL) == SIG_DFL);
    work();
}
// NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)

static void spawn(const char *path, char **command)
{
    pid_t child = 0;
    const int error = posix_spawn(&child, path, NULL, NULL, command, environ);
    if (error)
        printf("%s: %s\n", path, strerror(error));
    else
        show_end_of(child);
}

BEHAVIOUR(spawned, "process-spawn", 10)
{
    for (int i = 0; i < 10; i++) {
        spawn(arguments[0], command_for("work"));
        spawn("/no/such/program", command_for("work"));
    }
}

static int work_and_return(void *status)
{
    work();
    return *(int *)status;
}

BEHAVIOUR(cloned, "process-clone", 5)
{
    static char stack[1 << 16] __attribute__((aligned(16)));
    const int kinds[] = {SIGCHLD, 0, CLONE_VM | SIGCHLD, CLONE_VM | CLONE_VFORK | SIGCHLD,
                         CLONE_VM | CLONE_FILES | CLONE_FS | CLONE_SIGHAND | SIGCHLD};
    for (int i = 0; i < 5; i++) {
        pid_t stored = 0;
        const pid_t child =
            clone(work_and_return, stack + sizeof stack, kinds[i] | CLONE_PARENT_SETTID, &i, &stored);
        show_end_of(child);
        SHOW(stored == child);
    }
}

// As libc does, it uses clone where there is no clone3.
BEHAVIOUR(cloned3, "process-clone3", 1)
{
    struct clone_args request = {.exit_signal = SIGCHLD};
    long child = syscall(SYS_clone3, &request, sizeof request);
    if (child < 0 && errno == ENOSYS)
        child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        work();
        _exit(6);
    }
    show_end_of((pid_t)child);
}

BEHAVIOUR(killed, "process-killed-child", 2)
{
    int ends[2];
    char byte = 0;
    REQUIRE(pipe(ends) == 0);
    for (int i = 0; i < 2; i++) {
        const pid_t child = fork();
        if (child == 0) {
            work();
            REQUIRE(write(ends[1], "", 1) == 1);
            pause();
        }
        REQUIRE(read(ends[0], &byte, 1) == 1);
        kill(child, i ? SIGKILL : SIGTERM);
        show_end_of(child);
    }
}

BEHAVIOUR(stopped, "process-stop-and-continue", 1)
{
    const pid_t child = fork();
    if (child == 0) {
        raise(SIGSTOP);
        become("work");
    }
    int status = 0;
    waitpid(child, &status, WUNTRACED);
    SHOW(WSTOPSIG(status));
    kill(child, SIGCONT);
    show_end_of(child);
}

BEHAVIOUR(crashes, "process-crash", 1)
{
    work();
    __asm__ volatile("movl $0, 0");
}

BEHAVIOUR(aborts, "process-abort", 1)
{
    work();
    abort();
}

static void execute_at(int folder, const char *path, int flags)
{
    const pid_t child = fork();
    if (child == 0)
        _exit((int)syscall(SYS_execveat, folder, path, command_for("work"), environ, flags));
    show_end_of(child);
}

BEHAVIOUR(executed_at, "exec-execveat", 3)
{
    const int program = open(arguments[0], O_RDONLY | O_CLOEXEC), copy = memfd_create("copy", MFD_CLOEXEC);
    execute_at(program, "", AT_EMPTY_PATH);
    REQUIRE(sendfile(copy, program, NULL, 1 << 30) > 0);
    execute_at(copy, "", AT_EMPTY_PATH);
    REQUIRE(symlink(arguments[0], "link") == 0);
    const int folder = open(".", O_PATH | O_CLOEXEC);
    REQUIRE(chdir("/") == 0);
    execute_at(folder, "link", 0);
    execute_at(folder, "link", AT_SYMLINK_NOFOLLOW);
    unlinkat(folder, "link", 0);
}

static void try_file(const char *path, mode_t mode, const char *text)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
    dprintf(fd, "%s", text);
    close(fd);
    spawn(path, (char *[]){"ignored", "one two", "", NULL});
}

BEHAVIOUR(scripts, "exec-scripts", 0)
{
    try_file("./plain", 0755,
             "#!/bin/sh\nprintf '[%s]' \"$0\" \"$@\"; cat /proc/$$/comm; readlink /proc/$$/exe\n");
    try_file("./argument", 0755, "#! \t/usr/bin/printf  <%s> and  more\\n \t\n");
    try_file("./nested", 0755, "#!./plain inner\n");
    try_file("./nested-twice", 0755, "#!./nested\n");
    try_file("./unended", 0755, "#!/bin/echo");
    try_file("./endless", 0755, "#!./endless\n");
    try_file("./no-interpreter", 0755, "#!/no/such/program\n");
    try_file("./empty-line", 0755, "#!\n");
    try_file("./no-line", 0755, "echo run by a shell\n");
    execlp("./no-line", "no-line", NULL);
}

BEHAVIOUR(refused, "exec-failures", 1)
{
    static char huge[200000];
    try_file("./not-executable", 0644, "#!/bin/sh\n");
    try_file("./empty", 0755, "");
    try_file("./truncated", 0755, "\177ELF\2\1\1");
    spawn("/", command_for("work"));
    spawn("./empty/below", command_for("work"));
    memset(huge, 'x', sizeof huge - 1);
    spawn("/bin/true", (char *[]){"true", huge, NULL});
    SHOW(syscall(SYS_execve, 8, arguments, environ) < 0 ? errno : 0);
    SHOW(syscall(SYS_execve, "/bin/true", 8, environ) < 0 ? errno : 0);
    work();
}

BEHAVIOUR(odd_arguments, "exec-odd-arguments", 0)
{
    static char *many[20002] = {"sh", "-c", "echo $#"};
    for (int i = 3; i < 20001; i++)
        many[i] = "word";
    spawn("/bin/sh", many);
    spawn("/bin/cat", (char *[]){"another name", "/proc/self/cmdline", "/proc/self/comm", NULL});
    syscall(SYS_execve, "/usr/bin/env", (char *[]){"env", NULL}, NULL);
}
