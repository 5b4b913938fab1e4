#include "process/self.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

// These belong to the process, so this is the one place for them.
static struct {
    int signal_fd;
    sigset_t mask;
    bool ignored_children;
    bool raised_file_limit;
    struct rlimit file_limit;
} original;

void self_reserve_standard_fds(void)
{
    int fd = 0;
    while ((fd = open("/", O_PATH | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

static bool is_ignored(int signal_number)
{
    struct sigaction action;
    return sigaction(signal_number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool self_catch_signals(int *fd, struct error *error)
{
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    if ((*fd = original.signal_fd))
        return true;
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGCHLD);
    for (size_t i = 0; i < LENGTH(stopping); i++)
        if (!is_ignored(stopping[i]))
            sigaddset(&caught, stopping[i]);
    // Blocked, these two make a write fail instead.
    sigset_t blocked = caught;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    // The kernel discards the status of a child if its parent ignores SIGCHLD.
    original.ignored_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
    if (sigprocmask(SIG_BLOCK, &blocked, &original.mask) < 0 ||
        (*fd = signalfd(-1, &caught, SFD_CLOEXEC)) < 0)
        return fail(error, "cannot catch signals: %s", strerror(errno));
    original.signal_fd = *fd;
    return true;
}

bool self_raise_file_limit(void)
{
    struct rlimit limit;
    if (original.raised_file_limit || getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return false;
    original.file_limit = limit;
    limit.rlim_cur = limit.rlim_max;
    return original.raised_file_limit = setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

void self_restore(void)
{
    if (original.raised_file_limit)
        setrlimit(RLIMIT_NOFILE, &original.file_limit);
    if (original.ignored_children)
        signal(SIGCHLD, SIG_IGN);
    sigprocmask(SIG_SETMASK, &original.mask, NULL);
}

void self_die_of(int signal_number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal_number);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    raise(signal_number);
    _exit(EXIT_SIGNAL_BASE + signal_number);
}
