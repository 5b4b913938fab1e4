#include "run/wait.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "perf/attach.h"

#define GRACE_NS (1000 * NS_PER_MS)
#define POLLING_NS (20 * NS_PER_MS)

enum source { SIGNALS, CONTROL, TARGET, SAMPLES, DUMPS, SOURCES };

// Counters never stop: while counting is off, what they count is read and thrown away.
static bool collect(struct run *run, struct error *error)
{
    struct counters *counters = run->session->counters;
    accounting_collect(&run->accounting, clock_now_ns(), run->enabled);
    return !counters || counters_collect(counters, run->enabled, error);
}

void run_take(struct run *run, struct arena *arena, bool whole_run, struct counter_readings *readings)
{
    struct counters *counters = run->session->counters;
    if (!counters)
        return;
    counters_take(counters, arena, whole_run, readings);
    accounting_take(&run->accounting, arena, whole_run, counters_states(counters), readings);
}

static void announce(const struct run *run)
{
    const struct listener *listener = &run->session->listener;
    if (listener->switched)
        listener->switched(listener->context, run->enabled);
}

bool run_begin(struct run *run, struct error *error)
{
    const struct timing *timing = &run->session->timing;
    struct counters *counters = run->session->counters;
    if (timing->delay_ms)
        announce(run);
    const int64_t now = clock_now_ns();
    accounting_collect(&run->accounting, now, false);
    run->enabled = timing->delay_ms == 0;
    run->origin_ns = now + (timing->delay_ms > 0 ? timing->delay_ms * NS_PER_MS : 0);
    run->enable_at = timing->delay_ms > 0 ? run->origin_ns : 0;
    run->interval_at = timing->interval_ms ? run->origin_ns + timing->interval_ms * NS_PER_MS : 0;
    run->timeout_at = timing->timeout_ms ? run->origin_ns + timing->timeout_ms * NS_PER_MS : 0;
    return !counters || counters_begin(counters, error);
}

// Reports what has been collected since the last interval.
static bool report_interval(struct run *run, struct error *error)
{
    const struct session *session = run->session;
    if (!run->interval_at)
        return true;
    struct arena scratch = {0};
    struct counter_readings *readings =
        arena_array(&scratch, struct counter_readings, session->plan->counters.count);
    run_take(run, &scratch, false, readings);
    const double seconds = (double)(run->accounting.last.elapsed_ns - run->origin_ns) / NS_PER_SECOND;
    const bool reported =
        seconds <= 0 || session->listener.interval(session->listener.context, readings, seconds, error);
    arena_free(&scratch);
    if (++run->intervals == session->timing.interval_count)
        run->interval_at = 0;
    return reported;
}

static bool switch_counting(struct run *run, bool enabled, struct error *error)
{
    run->enable_at = 0;
    if (!collect(run, error))
        return false;
    run->enabled = enabled;
    announce(run);
    return true;
}

static bool obey_control(struct run *run, struct error *error)
{
    struct control *control = &run->session->control;
    control_receive(control);
    for (enum control_command command; (command = control_next(control)) != CONTROL_NONE;) {
        if (command == CONTROL_UNKNOWN)
            notes_add(run->session->notes,
                      "--control got a line that is not enable, disable or ping, and ignored it.");
        if ((command == CONTROL_ENABLE || command == CONTROL_DISABLE) &&
            !(switch_counting(run, command == CONTROL_ENABLE, error) && report_interval(run, error)))
            return false;
        control_acknowledge(control);
    }
    return true;
}

static void end_command(struct run *run, int signal_number)
{
    run->ending_signal = signal_number;
    run->kill_at = clock_now_ns() + GRACE_NS;
    workload_signal_all(run->workload, signal_number);
}

static bool reap(struct run *run, struct error *error)
{
    const bool was_running = !run->workload->exited;
    if (!workload_reap(run->workload, run->tracer ? tracer_handle : NULL, run->tracer, error))
        return false;
    // Orphans come to xstat as their parents die.
    if (run->ending_signal && run->workload->exited && (was_running || run->ending_signal == SIGKILL))
        workload_signal_all(run->workload, run->ending_signal);
    return true;
}

static bool receive_signal(struct run *run, struct error *error)
{
    struct signalfd_siginfo info;
    if (read(run->session->signal_fd, &info, sizeof info) != sizeof info)
        return errno == EINTR || fail(error, "cannot read a signal: %s", strerror(errno));
    if (info.ssi_signo == SIGCHLD)
        return !run->workload || reap(run, error);
    // The terminal signals the whole foreground group, so the command has had its own.
    run->outcome->interrupted_by = (int)info.ssi_signo;
    run->outcome->interrupted_from_terminal = info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP;
    if (run->workload && !run->workload->exited &&
        !(run->outcome->interrupted_from_terminal && getpgid(run->workload->pid) == getpgrp()))
        kill(run->workload->pid, (int)info.ssi_signo);
    return true;
}

static bool is_due(int64_t deadline, int64_t now)
{
    return deadline && deadline <= now;
}

static bool meet_deadlines(struct run *run, struct error *error)
{
    const int64_t now = clock_now_ns(), period = run->session->timing.interval_ms * NS_PER_MS;
    if (is_due(run->enable_at, now) && !switch_counting(run, true, error))
        return false;
    if (is_due(run->kill_at, now))
        end_command(run, SIGKILL);
    if (is_due(run->timeout_at, now)) {
        run->timeout_at = 0;
        run->outcome->timed_out = true;
        if (run->workload)
            end_command(run, SIGTERM);
    }
    if (!is_due(run->interval_at, now))
        return true;
    // Deadlines stay on the grid, so lateness never adds up.
    run->interval_at += ((now - run->interval_at) / period + 1) * period;
    return collect(run, error) && report_interval(run, error);
}

static bool sleep_until_needed(const struct run *run, struct pollfd *sources, bool is_polling,
                               struct error *error)
{
    const int64_t now = clock_now_ns();
    const int64_t deadlines[] = {run->enable_at, run->interval_at, run->timeout_at, run->kill_at,
                                 is_polling ? now + POLLING_NS : 0};
    int64_t wait = INT64_MAX;
    for (size_t i = 0; i < LENGTH(deadlines); i++)
        if (deadlines[i] && deadlines[i] - now < wait)
            wait = deadlines[i] > now ? deadlines[i] - now : 0;
    const struct timespec timeout = {wait / NS_PER_SECOND, wait % NS_PER_SECOND};
    for (size_t i = 0; i < SOURCES; i++)
        sources[i] = (struct pollfd){sources[i].fd, POLLIN, 0};
    return ppoll(sources, SOURCES, wait == INT64_MAX ? NULL : &timeout, NULL) >= 0 || errno == EINTR ||
           fail(error, "cannot wait: %s", strerror(errno));
}

static bool is_over(const struct run *run)
{
    if (run->workload)
        return run->workload->exited && !(run->ending_signal && workload_signal_all(run->workload, 0));
    return run->outcome->interrupted_by || run->outcome->timed_out ||
           (run->session->timing.interval_count && !run->interval_at);
}

static bool wait_for_end(struct run *run, bool is_counted, struct exit_watch *watch, struct error *error)
{
    const struct target *target = run->session->plan->target;
    struct pollfd sources[SOURCES] = {
        [SIGNALS].fd = run->session->signal_fd,
        [TARGET].fd = watch ? watch->fd : NO_FD,
        [SAMPLES].fd = run->sampler ? sampler_fd(run->sampler) : NO_FD,
        [DUMPS].fd = run->simulation ? simulation_fd(run->simulation) : NO_FD,
    };
    const bool is_polling = watch && watch->needs_polling;
    while (!is_over(run)) {
        sources[CONTROL].fd = is_counted ? run->session->control.fd : NO_FD;
        if (!sleep_until_needed(run, sources, is_polling, error) ||
            (sources[SIGNALS].revents && !receive_signal(run, error)) ||
            (sources[CONTROL].revents && !obey_control(run, error)))
            return false;
        if (sources[SAMPLES].revents)
            sampler_drain(run->sampler);
        if (sources[DUMPS].revents)
            simulation_drain(run->simulation);
        if ((sources[TARGET].revents || is_polling) && exit_watch_all_gone(target, watch))
            return true;
        if (!is_over(run) && !meet_deadlines(run, error))
            return false;
    }
    return true;
}

bool run_wait(struct run *run, struct error *error)
{
    const struct target *target = run->session->plan->target;
    const bool ends_with_target = !run->workload && target->ids.count;
    struct exit_watch watch = {.fd = NO_FD};
    // With nothing to count and no command, waiting would only delay the bad news.
    const bool is_pointless = !run->workload && !counters_any_open(run->session->counters) &&
                              !run->timeout_at &&
                              run->session->plan->counters.items[0].source == SOURCE_KERNEL;
    const bool waited =
        is_pointless || ((!ends_with_target || exit_watch_open(run->arena, target, &watch, error)) &&
                         wait_for_end(run, true, ends_with_target ? &watch : NULL, error));
    exit_watch_close(&watch);
    return waited && collect(run, error) && report_interval(run, error);
}

bool run_wait_uncounted(struct run *run, struct error *error)
{
    if (wait_for_end(run, false, NULL, error))
        return true;
    run_abort(run);
    return false;
}

// It leans on nothing that may just have failed.
void run_abort(struct run *run)
{
    struct error ignored;
    end_command(run, SIGTERM);
    for (reap(run, &ignored); !is_over(run); reap(run, &ignored)) {
        if (is_due(run->kill_at, clock_now_ns())) {
            if (run->ending_signal == SIGKILL)
                return;
            end_command(run, SIGKILL);
        }
        usleep(1000);
    }
}
