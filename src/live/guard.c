#include "live/guard.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

// A handler has no other way to find it.
static struct {
    const struct keeper *volatile keeper;
    pid_t owner;
} guarded;

static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS, SIGXCPU};
static const int awaited[] = {SIGTSTP, SIGCONT, SIGWINCH};

// ncurses installs its own handler for each of these that has none.
static const int coveted[] = {SIGINT, SIGTERM, SIGTSTP, SIGWINCH};

static void abandon(void)
{
    if (guarded.keeper && getpid() == guarded.owner)
        keeper_abandon(guarded.keeper);
}

static void act_by_default(int signal_number)
{
    raise(signal_number);
}

static void crash(int signal_number)
{
    abandon();
    raise(signal_number);
}

static sighandler_t handler_of(int signal_number)
{
    struct sigaction action = {.sa_handler = SIG_DFL};
    sigaction(signal_number, NULL, &action);
    return action.sa_handler;
}

static void handle_once(int signal_number, sighandler_t handler)
{
    if (handler_of(signal_number) == SIG_DFL)
        sigaction(signal_number, &(struct sigaction){.sa_handler = handler, .sa_flags = (int)SA_RESETHAND},
                  NULL);
}

static sigset_t awaited_set(void)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < LENGTH(awaited); i++)
        if (handler_of(awaited[i]) != SIG_IGN)
            sigaddset(&set, awaited[i]);
    return set;
}

int guard_begin(const struct keeper *keeper)
{
    const sigset_t set = awaited_set();
    guarded.keeper = keeper;
    guarded.owner = getpid();
    atexit(abandon);
    sigprocmask(SIG_BLOCK, &set, NULL);
    for (size_t i = 0; i < LENGTH(crashes); i++)
        handle_once(crashes[i], crash);
    for (size_t i = 0; i < LENGTH(coveted); i++)
        handle_once(coveted[i], act_by_default);
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

void guard_end(void)
{
    const sigset_t set = awaited_set();
    guarded.keeper = NULL;
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

int guard_next_signal(int fd)
{
    struct signalfd_siginfo info;
    return read(fd, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;
}

void guard_stop(void)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &stop, NULL);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    handle_once(SIGTSTP, act_by_default);
}
