#include "run/wait.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "process/exit_watch.h"
#include "run/coverage.h"
#include "run/probed_files.h"
#include "tally/rows.h"
#include "tally/tasks.h"

#define GRACE_NS (1000 * NS_PER_MS)
#define STRAGGLERS_NS (100 * NS_PER_MS)
#define POLLING_NS (20 * NS_PER_MS)

// For a traced command to stop, after which xstat stops without it: the command may ignore the signal.
#define SUSPENDING_NS (500 * NS_PER_MS)

enum {
    SIGNALS,
    SUSPENSION,
    CONTROL,
    INPUT,
    LISTENER,
    TARGET,
    CGROUPS,
    FIRST_ENGINE,
    POLLED_FDS = FIRST_ENGINE + ENGINES_MAX
};

// Counters never stop: while counting is off, what they count is read and thrown away.
static bool collect(struct waiter *waiter, struct error *error)
{
    if (waiter->has_failed)
        return true;
    cgroup_watch_collect(waiter->cgroups, waiter->enabled);
    waiter->collected_ns = clock_now_ns();
    waiter->kept_in_interval |= waiter->enabled;
    waiter->kept_in_pass |= waiter->enabled;
    return engines_collect(waiter->engines, waiter->collected_ns, waiter->enabled, error);
}

// Zeros from a time in which counting was never on are no counts. The wall time of 0 is true.
static void mark_not_counted(const struct launch *launch, struct counter_readings *readings)
{
    const struct plan *plan = launch->setup->plan;
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter *counter = &plan->counters.items[i];
        if (launch_has_counter(launch, counter) && counter->source != SOURCE_ELAPSED &&
            status_has_value(readings[i].status))
            readings[i].status = STATUS_NOT_COUNTED;
    }
}

bool wait_take(struct waiter *waiter, struct arena *arena, bool whole_run, struct measurement *measurement,
               struct error *error)
{
    if (!engines_take(waiter->engines, arena, whole_run, measurement, error))
        return false;
    if (!engine_has(request_lead(waiter->request), ENGINE_SIMULATES))
        coverage_check(waiter->launch, whole_run, measurement);
    const bool was_on = whole_run ? waiter->kept_in_pass : waiter->kept_in_interval;
    if (!was_on)
        mark_not_counted(waiter->launch, measurement->readings);
    waiter->kept_in_interval = false;
    cgroup_watch_take(waiter->cgroups, arena, whole_run, was_on, measurement);
    const struct setup *setup = waiter->launch->setup;
    probed_files_withdraw(setup->plan, waiter->launch->pass, measurement->readings, setup->notes);
    waiter->taken_ns = waiter->collected_ns;
    return true;
}

struct tally wait_tally(struct arena *arena, const struct plan *plan, const struct units *units,
                        const struct measurement *measurement, bool whole_run)
{
    if (units->aggregation.mode == AGGREGATE_TASK)
        return tasks_tally(arena, plan, units->aggregation, measurement->readings, measurement->breakdown,
                           whole_run);
    return tally_make(arena, plan, units, measurement->readings, whole_run);
}

static void announce(const struct waiter *waiter)
{
    const struct listener *listener = waiter->listener;
    if (listener->switched)
        listener->switched(listener->context, waiter->enabled);
}

bool wait_begin(struct waiter *waiter, struct error *error)
{
    const struct timing *timing = &waiter->request->timing;
    if (timing->delay_ms)
        announce(waiter);
    cgroup_watch_begin(waiter->cgroups);
    const int64_t now = clock_now_ns();
    waiter->taken_ns = now;
    waiter->enabled = timing->delay_ms == 0;
    waiter->origin_ns = now + (timing->delay_ms > 0 ? timing->delay_ms * NS_PER_MS : 0);
    waiter->enable_at = timing->delay_ms > 0 ? waiter->origin_ns : 0;
    waiter->interval_at = timing->interval_ms ? waiter->origin_ns + timing->interval_ms * NS_PER_MS : 0;
    waiter->timeout_at = timing->timeout_ms ? waiter->origin_ns + timing->timeout_ms * NS_PER_MS : 0;
    return engines_begin(waiter->engines, now, error);
}

static bool tell_interval(struct waiter *waiter, struct arena *arena, struct error *error)
{
    const struct request *request = waiter->request;
    const struct listener *listener = waiter->listener;
    struct measurement measurement = measurement_new(arena, request->setup.plan);
    const int64_t began_ns = MAX(waiter->taken_ns, waiter->origin_ns);
    const int64_t ended_ns = clock_read_ns(CLOCK_REALTIME) - (clock_now_ns() - waiter->collected_ns);
    if (!wait_take(waiter, arena, false, &measurement, error))
        return false;
    const double seconds = (double)(waiter->collected_ns - waiter->origin_ns) / NS_PER_SECOND;
    if (seconds <= 0 || !listener->interval)
        return true;
    const struct tally tally = wait_tally(arena, request->setup.plan, waiter->units, &measurement, false);
    struct result result = rows_interval_result(arena, &tally, &request->header, seconds);
    cgroup_watch_add_rows(waiter->cgroups, arena, &result);
    result.duration = (double)(waiter->collected_ns - began_ns) / NS_PER_SECOND;
    result.ended_us = ended_ns / NS_PER_US;
    return listener->interval(listener->context, &result, &tally, error);
}

// Ends an interval, if there are intervals, with what has been collected since the last.
static bool end_interval(struct waiter *waiter, struct error *error)
{
    if (!waiter->interval_at)
        return true;
    struct arena scratch = {0};
    const bool told = tell_interval(waiter, &scratch, error);
    arena_free(&scratch);
    if (++waiter->intervals == waiter->request->timing.interval_count)
        waiter->interval_at = 0;
    return told;
}

static bool switch_counting(struct waiter *waiter, bool enabled, struct error *error)
{
    waiter->enable_at = 0;
    if (!collect(waiter, error))
        return false;
    waiter->enabled = enabled;
    announce(waiter);
    return true;
}

static bool obey(struct waiter *waiter, enum control_command command, struct error *error)
{
    if (command == CONTROL_UNKNOWN)
        notes_add(waiter->request->setup.notes,
                  "--control got a line that is not enable, disable or ping, and ignored it.");
    if (command != CONTROL_ENABLE && command != CONTROL_DISABLE)
        return true;
    if (!switch_counting(waiter, command == CONTROL_ENABLE, error))
        return false;
    return end_interval(waiter, error);
}

static bool receive_control(struct waiter *waiter, struct error *error)
{
    control_receive(waiter->control);
    for (enum control_command command; (command = control_next(waiter->control)) != CONTROL_NONE;) {
        if (!obey(waiter, command, error))
            return false;
        control_acknowledge(waiter->control);
    }
    return true;
}

static void end_command(struct waiter *waiter, int signal_number)
{
    waiter->ending_signal = signal_number;
    waiter->workload->was_told_to_end = true;
    waiter->kill_at = clock_now_ns() + GRACE_NS;
    workload_signal_all(waiter->workload, signal_number);
}

static bool reap(struct waiter *waiter, struct error *error)
{
    struct workload *workload = waiter->workload;
    const bool was_running = !workload->exited;
    if (!workload_reap(workload, engines_child_changed, waiter->engines, error))
        return false;
    // Such as a helper that ends when the command's pipe to it closes. A hook may leave what it likes.
    if (was_running && workload->exited && waiter->launch && waiter->request->timing.awaits_stragglers)
        waiter->stragglers_until = clock_now_ns() + STRAGGLERS_NS;
    // Orphans come to xstat as their parents die.
    if (waiter->ending_signal && workload->exited && (was_running || waiter->ending_signal == SIGKILL))
        workload_signal_all(workload, waiter->ending_signal);
    return true;
}

static void forward_signal(const struct waiter *waiter, const struct signalfd_siginfo *info)
{
    struct workload *workload = waiter->workload;
    const bool is_from_terminal = info->ssi_code == SI_KERNEL && info->ssi_signo != SIGHUP;
    waiter->outcome->interrupted_by = (int)info->ssi_signo;
    waiter->outcome->interrupted_from_terminal = is_from_terminal;
    if (!workload || workload->exited)
        return;
    workload->was_told_to_end = true;
    // The terminal signals the whole foreground group, so a command in that group has had its own.
    if (!is_from_terminal || getpgid(workload->pid) != getpgrp())
        kill(workload->pid, (int)info->ssi_signo);
}

static bool receive_signal(struct waiter *waiter, struct error *error)
{
    struct signalfd_siginfo info;
    if (read(waiter->signal_fd, &info, sizeof info) != sizeof info)
        return errno == EINTR ? true : fail(error, "cannot read a signal: %s", strerror(errno));
    if (info.ssi_signo != SIGCHLD)
        forward_signal(waiter, &info);
    else if (waiter->workload)
        return reap(waiter, error);
    return true;
}

static bool is_due(int64_t deadline, int64_t now)
{
    return deadline && deadline <= now;
}

static bool meet_deadlines(struct waiter *waiter, struct error *error)
{
    const int64_t now = clock_now_ns(), period = waiter->request->timing.interval_ms * NS_PER_MS;
    engines_wake(waiter->engines, now);
    if (is_due(waiter->enable_at, now) && !switch_counting(waiter, true, error))
        return false;
    if (is_due(waiter->kill_at, now))
        end_command(waiter, SIGKILL);
    if (is_due(waiter->stragglers_until, now))
        waiter->stragglers_until = 0;
    if (is_due(waiter->timeout_at, now)) {
        waiter->timeout_at = 0;
        waiter->is_out_of_time = true;
        waiter->outcome->timed_out = waiter->workload != NULL;
        if (waiter->workload)
            end_command(waiter, SIGTERM);
    }
    if (!is_due(waiter->interval_at, now))
        return true;
    // Deadlines stay on the grid, so lateness never adds up.
    waiter->interval_at += ((now - waiter->interval_at) / period + 1) * period;
    if (!collect(waiter, error) || !end_interval(waiter, error))
        return false;
    // Giving up disarms the probes, but only once a command has ended.
    return waiter->workload || probed_files_check(waiter->request->setup.plan, error);
}

// The listener may take the signal that stops xstat, so it waits while that is put off.
static bool can_attend(const struct waiter *waiter)
{
    return waiter->listener && waiter->listener->attend && !waiter->suspend_at;
}

static void attend(struct waiter *waiter)
{
    if (can_attend(waiter))
        waiter->is_called_off = !waiter->listener->attend(waiter->listener->context);
}

static void suspend_after_command(struct waiter *waiter)
{
    if (!waiter->suspend_at)
        waiter->suspend_at = clock_now_ns() + SUSPENDING_NS;
    if (!is_due(waiter->suspend_at, clock_now_ns()) && !engines_are_suspended(waiter->engines))
        return;
    waiter->suspend_at = 0;
    suspension_allow(&waiter->suspension);
    attend(waiter);
}

static bool sleep_until_needed(const struct waiter *waiter, const struct exit_watch *watch,
                               struct pollfd *fds, struct error *error)
{
    const int64_t now = clock_now_ns();
    const int64_t deadlines[] = {waiter->enable_at,
                                 waiter->interval_at,
                                 waiter->timeout_at,
                                 waiter->kill_at,
                                 waiter->stragglers_until,
                                 waiter->suspend_at,
                                 watch->needs_polling ? now + POLLING_NS : 0,
                                 engines_wake_at(waiter->engines)};
    int64_t wait = INT64_MAX;
    for (size_t i = 0; i < LENGTH(deadlines); i++)
        if (deadlines[i] && deadlines[i] - now < wait)
            wait = MAX(deadlines[i] - now, 0);
    const struct timespec timeout = {wait / NS_PER_SECOND, wait % NS_PER_SECOND};
    fds[SIGNALS] = (struct pollfd){waiter->signal_fd, POLLIN, 0};
    fds[SUSPENSION] = (struct pollfd){waiter->suspend_at ? -1 : waiter->suspension.fd, POLLIN, 0};
    fds[CONTROL] = (struct pollfd){waiter->control ? waiter->control->fd : -1, POLLIN, 0};
    fds[INPUT] = waiter->input ? input_awaited(waiter->input) : (struct pollfd){-1, 0, 0};
    fds[CGROUPS] = (struct pollfd){cgroup_watch_fd(waiter->cgroups), POLLIN, 0};
    fds[LISTENER] = (struct pollfd){can_attend(waiter) ? waiter->listener->fd : -1, POLLIN, 0};
    fds[TARGET] = (struct pollfd){watch->fd, POLLIN, 0};
    for (size_t i = 0; i < ENGINES_MAX; i++)
        fds[FIRST_ENGINE + i] = (struct pollfd){engines_fd(waiter->engines, i), POLLIN, 0};
    if (ppoll(fds, FIRST_ENGINE + waiter->engines->count, wait == INT64_MAX ? NULL : &timeout, NULL) < 0 &&
        errno != EINTR)
        return fail(error, "cannot wait: %s", strerror(errno));
    return true;
}

static bool is_over(const struct waiter *waiter)
{
    if (!waiter->workload)
        return waiter->outcome->interrupted_by || waiter->is_out_of_time || waiter->is_called_off ||
               (waiter->request->timing.interval_count && !waiter->interval_at);
    // A command that xstat is ending is over only when its orphans are gone too.
    const struct workload *workload = waiter->workload;
    const bool awaits_orphans =
        waiter->ending_signal || (waiter->stragglers_until && workload->has_survivors);
    return workload->exited && !(awaits_orphans && workload_signal_all(workload, 0));
}

static bool wait_for_end(struct waiter *waiter, struct exit_watch *watch, struct error *error)
{
    struct pollfd fds[POLLED_FDS];
    while (!is_over(waiter)) {
        if (!sleep_until_needed(waiter, watch, fds, error))
            return false;
        if (fds[CGROUPS].revents)
            cgroup_watch_update(waiter->cgroups, waiter->enabled);
        if (fds[SIGNALS].revents && !receive_signal(waiter, error))
            return false;
        if (fds[CONTROL].revents && !receive_control(waiter, error))
            return false;
        if (fds[INPUT].revents && !input_feed(waiter->input, error))
            return false;
        if (fds[SUSPENSION].revents || waiter->suspend_at)
            suspend_after_command(waiter);
        else if (fds[LISTENER].revents)
            attend(waiter);
        for (size_t i = 0; i < ENGINES_MAX; i++)
            if (fds[FIRST_ENGINE + i].revents)
                engines_drain(waiter->engines, i);
        if ((fds[TARGET].revents || watch->needs_polling) &&
            exit_watch_all_gone(waiter->request->setup.plan->target, watch))
            return true;
        if (!is_over(waiter) && !meet_deadlines(waiter, error))
            return false;
    }
    return true;
}

// Without a command, a pass ends when the target has.
static bool wait_for_target(struct waiter *waiter, struct exit_watch *watch, struct error *error)
{
    const struct target *target = waiter->request->setup.plan->target;
    // With nothing to count, waiting would only delay the bad news.
    if (waiter->launch->counts_nothing && !waiter->timeout_at)
        return true;
    if (target->ids.count && !exit_watch_open(waiter->launch->arena, target, watch, error))
        return false;
    return wait_for_end(waiter, watch, error);
}

// xstat's failure is no reason to harm the command, unless its input has been cut short.
static bool wait_for_command(struct waiter *waiter, struct error *error)
{
    struct exit_watch no_watch = {.fd = -1};
    if (wait_for_end(waiter, &no_watch, error))
        return true;
    struct error later;
    waiter->has_failed = true;
    waiter->interval_at = 0;
    // The failure may have used up the signal of the command's exit.
    const bool is_reaped = reap(waiter, &later);
    if (is_reaped && !(waiter->input && waiter->input->has_failed))
        wait_for_end(waiter, &no_watch, &later);
    if (!is_over(waiter))
        wait_abort(waiter);
    return false;
}

bool wait_for_pass(struct waiter *waiter, struct error *error)
{
    struct exit_watch watch = {.fd = -1};
    waiter->suspension = suspension_new(waiter->launch->is_traced);
    const bool waited =
        waiter->workload ? wait_for_command(waiter, error) : wait_for_target(waiter, &watch, error);
    exit_watch_close(&watch);
    suspension_end(&waiter->suspension);
    if (!waited || !collect(waiter, error))
        return false;
    return end_interval(waiter, error);
}

bool wait_for_hook(struct waiter *waiter, struct error *error)
{
    waiter->suspension = suspension_new(false);
    return wait_for_command(waiter, error);
}

// It leans on nothing that may just have failed.
void wait_abort(struct waiter *waiter)
{
    struct error ignored;
    end_command(waiter, SIGTERM);
    for (reap(waiter, &ignored); !is_over(waiter); reap(waiter, &ignored)) {
        if (is_due(waiter->kill_at, clock_now_ns())) {
            if (waiter->ending_signal == SIGKILL)
                return;
            end_command(waiter, SIGKILL);
        }
        usleep(1000);
    }
}
