#include "engine/trace/elsewhere.h"

#include "base/clock.h"
#include "engine/trace/trap.h"
#include "perf/kernel.h"

bool elsewhere_open(struct elsewhere *elsewhere, pid_t command, struct error *error)
{
    // A clock ignores what is excluded, but any user may open it so.
    const struct attr clock = {
        .type = PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_TASK_CLOCK}, .exclude = EXCLUDE_KERNEL};
    const int fd = kernel_open_counter(
        &clock, &(struct opening){
                    .place = {command, ANY_CPU}, .cgroup_fd = NO_FD, .group_fd = NO_FD, .inherit = true});
    if (fd < 0)
        return trap_fail_to_open("a clock", -fd, error);
    *elsewhere = (struct elsewhere){.is_open = true, .fd = fd};
    return true;
}

void elsewhere_close(struct elsewhere *elsewhere)
{
    if (elsewhere->is_open)
        sys_perf_close(elsewhere->fd);
    elsewhere->is_open = false;
}

static uint64_t read_clock(const struct elsewhere *elsewhere)
{
    struct reading reading = {.value = elsewhere->began_ns};
    if (elsewhere->is_open)
        kernel_read_group(elsewhere->fd, 1, &reading);
    return reading.value;
}

void elsewhere_enter(struct elsewhere *elsewhere)
{
    if (elsewhere->calls++ == 0)
        elsewhere->began_ns = read_clock(elsewhere);
}

void elsewhere_leave(struct elsewhere *elsewhere, uint64_t own_ns)
{
    elsewhere->inside_ns += own_ns;
    if (--elsewhere->calls == 0)
        elsewhere->all_ns += read_clock(elsewhere) - elsewhere->began_ns;
}

void elsewhere_note(const struct elsewhere *elsewhere, const char *function, struct notes *notes)
{
    // The two clocks are started and stopped a moment apart.
    const uint64_t slack = elsewhere->inside_ns / 50;
    if (elsewhere->all_ns <= elsewhere->inside_ns + slack)
        return;
    notes_add(
        notes,
        "While %s ran for %.3g ms of CPU time, other threads and processes ran for %.3g ms, which is in "
        "none of the figures.",
        function, (double)elsewhere->inside_ns / NS_PER_MS,
        (double)(elsewhere->all_ns - elsewhere->inside_ns) / NS_PER_MS);
}
