#include "engine/trace/trap.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <unistd.h>

#include "perf/kernel.h"
#include "process/fds.h"

static bool signal_on_events(int fd, struct f_owner_ex receiver, int signal_number)
{
    if (fcntl(fd, F_SETOWN_EX, &receiver) < 0 || fcntl(fd, F_SETSIG, signal_number) < 0)
        return false;
    return fcntl(fd, F_SETFL, O_ASYNC) == 0;
}

// Whichever end is closed first signals through the other.
static bool lifeline_open(struct lifeline *lifeline, pid_t process)
{
    if (lifeline->is_open)
        return true;
    while (pipe2(lifeline->ends, O_CLOEXEC) < 0)
        if (errno != EMFILE || !fds_raise_limit())
            return false;
    lifeline->is_open = true;
    for (size_t i = 0; i < LENGTH(lifeline->ends); i++)
        if (!signal_on_events(lifeline->ends[i], (struct f_owner_ex){F_OWNER_PID, process}, SIGCONT))
            return false;
    return true;
}

void lifeline_mute(struct lifeline *lifeline, bool is_muted)
{
    if (!lifeline->is_open || lifeline->is_muted == is_muted)
        return;
    lifeline->is_muted = is_muted;
    for (size_t i = 0; i < LENGTH(lifeline->ends); i++)
        fcntl(lifeline->ends[i], F_SETFL, is_muted ? 0 : O_ASYNC);
}

void lifeline_close(struct lifeline *lifeline)
{
    if (!lifeline->is_open)
        return;
    fcntl(lifeline->ends[1], F_SETFL, 0);
    close(lifeline->ends[0]);
    close(lifeline->ends[1]);
    *lifeline = (struct lifeline){0};
}

// A dying process's files are released from the highest number down, and SIGCONT must follow the last hit.
static int move_above(int fd, const struct lifeline *lifeline)
{
    const int highest = MAX(lifeline->ends[0], lifeline->ends[1]);
    if (fd > highest)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, highest);
    if (moved < 0 && fds_raise_limit())
        moved = fcntl(fd, F_DUPFD_CLOEXEC, highest);
    close(fd);
    return moved < 0 ? -EMFILE : moved;
}

static union kernel_attr attr_for(struct trap_point point)
{
    struct attr attr = {.type = PERF_TYPE_BREAKPOINT,
                        .breakpoint_access = point.is_data ? HW_BREAKPOINT_RW : HW_BREAKPOINT_X,
                        .exclude = EXCLUDE_KERNEL | EXCLUDE_HV};
    union kernel_attr full = kernel_attr_from(&attr, &(struct opening){.group_fd = NO_FD});
    full.fields.bp_addr = point.address;
    full.fields.bp_len = sizeof(long);
    full.fields.sample_period = 1;
    full.fields.enable_on_exec = false;
    return full;
}

// It starts disabled, so that no hit comes before its signal is set up.
static bool trap_open(struct trap *trap, const struct trap_owner *owner, struct trap_point point)
{
    if (!lifeline_open(owner->lifeline, owner->process))
        return false;
    const union kernel_attr attr = attr_for(point);
    int fd = kernel_open(
        &attr, &(struct opening){.place = {owner->tid, ANY_CPU}, .cgroup_fd = NO_FD, .group_fd = NO_FD});
    if (fd >= 0)
        fd = move_above(fd, owner->lifeline);
    if (fd < 0) {
        errno = -fd;
        return false;
    }
    *trap = (struct trap){.is_open = true, .fd = fd};
    if (!signal_on_events(fd, (struct f_owner_ex){F_OWNER_TID, owner->tid}, SIGSTOP))
        return false;
    return sys_perf_ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) == 0;
}

static bool trap_move(const struct trap *trap, struct trap_point point)
{
    if (!point.address)
        return sys_perf_ioctl(trap->fd, PERF_EVENT_IOC_DISABLE, 0) == 0;
    union kernel_attr attr = attr_for(point);
    attr.fields.disabled = false;
    return sys_perf_ioctl(trap->fd, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, (uintptr_t)&attr) == 0;
}

bool trap_set(struct trap *trap, const struct trap_owner *owner, struct trap_point point, struct error *error)
{
    if (trap->point.address == point.address && trap->point.is_data == point.is_data)
        return true;
    const bool is_set = trap->is_open ? trap_move(trap, point) : trap_open(trap, owner, point);
    if (!is_set)
        return errno == ESRCH ? true : trap_fail_to_open("a breakpoint", errno, error);
    trap->point = point;
    return true;
}

void trap_close(struct trap *trap)
{
    if (trap->is_open)
        sys_perf_close(trap->fd);
    *trap = (struct trap){0};
}

uint64_t trap_take_hits(struct trap *trap)
{
    const uint64_t before = trap->last.value;
    if (trap->point.address)
        kernel_read_group(trap->fd, 1, &trap->last);
    return trap->last.value - before;
}

// A SIGSTOP from kill or its like never has this code.
static bool is_from_trap(const siginfo_t *info)
{
    return info->si_signo == SIGSTOP && info->si_code == POLL_IN;
}

bool trap_sent_signal(pid_t tid, int signal_number)
{
    siginfo_t info;
    return signal_number == SIGSTOP && ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) == 0 &&
           is_from_trap(&info);
}

bool trap_has_signal_pending(pid_t tid)
{
    siginfo_t info;
    struct __ptrace_peeksiginfo_args which = {.nr = 1};
    for (; ptrace(PTRACE_PEEKSIGINFO, tid, &which, &info) == 1; which.off++)
        if (is_from_trap(&info))
            return true;
    return false;
}

bool trap_fail_to_open(const char *what, int cause, struct error *error)
{
    struct rlimit limit;
    if (cause == EMFILE && getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        error_set(
            error,
            "too many open files: each of the command's threads needs its own breakpoints and counters, "
            "and the limit is %ju",
            (uintmax_t)limit.rlim_cur);
        return remedy(error, "raise the hard limit (ulimit -Hn), or add --simulate");
    }
    if (cause == ENOSPC) {
        error_set(error, "no debug register is left for %s: most CPUs have 4", what);
        return remedy(error, "count fewer at once, or add --simulate; --within takes two, and waiting for a "
                             "plug-in one");
    }
    error_set(error, "cannot open %s in the command: %s", what, strerror(cause));
    return remedy(error, "--simulate needs neither perf events nor ptrace");
}
