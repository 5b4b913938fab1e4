#include "process/signals.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

// These belong to the process, so this is the one place for them.
static struct {
    int signal_fd;
    sigset_t mask;
    bool ignored_children;
} original;

static const int stopping[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

static bool is_ignored(int signal_number)
{
    struct sigaction action;
    return sigaction(signal_number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool signals_catch(int *fd, struct error *error)
{
    *fd = original.signal_fd;
    if (*fd)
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
    *fd = sigprocmask(SIG_BLOCK, &blocked, &original.mask) == 0 ? signalfd(-1, &caught, SFD_CLOEXEC) : -1;
    if (*fd < 0)
        return fail(error, "cannot catch signals: %s", strerror(errno));
    original.signal_fd = *fd;
    return true;
}

int signals_pending_stop(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < LENGTH(stopping); i++)
        if (sigismember(&pending, stopping[i]))
            return stopping[i];
    return 0;
}

void signals_restore(void)
{
    if (original.ignored_children)
        signal(SIGCHLD, SIG_IGN);
    sigprocmask(SIG_SETMASK, &original.mask, NULL);
}

void signals_die_of(int signal_number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal_number);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    raise(signal_number);
    _exit(EXIT_SIGNAL_BASE + signal_number);
}
