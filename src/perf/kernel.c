#include "perf/kernel.h"

#include <errno.h>
#include <linux/io_uring.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "process/fds.h"

const struct attr kernel_dummy = {
    .type = PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_DUMMY}, .exclude = EXCLUDE_KERNEL};

void kernel_attr_use_clock(union kernel_attr *attr)
{
    attr->fields.use_clockid = true;
    attr->fields.clockid = CLOCK_MONOTONIC;
}

// A member has left its group by the time that it reports, and in the group's format would give the leader's
// count.
static void ask_for_exit_reports(union kernel_attr *attr, bool is_leader)
{
    kernel_attr_use_clock(attr);
    attr->fields.inherit_stat = attr->fields.sample_id_all = true;
    attr->fields.sample_type |= PERF_SAMPLE_TIME;
    if (!is_leader)
        attr->fields.read_format &= ~(uint64_t)PERF_FORMAT_GROUP;
}

union kernel_attr kernel_attr_from(const struct attr *attr, const struct opening *opening)
{
    const bool is_leader = opening->group_fd == NO_FD;
    union kernel_attr full;
    memset(&full, 0, sizeof full);
    full.fields = (struct perf_event_attr){
        .size = sizeof full.words,
        .type = attr->type,
        .config = attr->config[0],
        .config1 = attr->config[1],
        .config2 = attr->config[2],
        .bp_type = attr->breakpoint_access,
        .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .exclude_user = !!(attr->exclude & EXCLUDE_USER),
        .exclude_kernel = !!(attr->exclude & EXCLUDE_KERNEL),
        .exclude_hv = !!(attr->exclude & EXCLUDE_HV),
        .exclude_guest = !!(attr->exclude & EXCLUDE_GUEST),
        .exclude_host = !!(attr->exclude & EXCLUDE_HOST),
        .exclude_idle = !!(attr->exclude & EXCLUDE_IDLE),
        .precise_ip = attr->precise & PRECISE_MAX,
        .pinned = attr->pinned && is_leader,
        .exclusive = attr->exclusive && is_leader,
        .inherit = opening->inherit,
        .disabled = is_leader,
        // Even for a running task, because Arm leaves a disabled leader without it out of its check that the
        // group fits. But a uprobe that has it is not armed in the code that is loaded already.
        .enable_on_exec = is_leader && !(opening->is_running && attr->type == PERF_TYPE_TRACEPOINT),
        // No sample is taken, but the kernel swaps no events that could put their counts in one.
        .sample_type = attr->stays_with_task && opening->inherit ? PERF_SAMPLE_READ | PERF_SAMPLE_TID : 0,
    };
    full.words[ATTR_CONFIG3_WORD] = attr->config[3];
    if (opening->reports_exits)
        ask_for_exit_reports(&full, is_leader);
    if (opening->is_timed)
        kernel_attr_use_clock(&full);
    return full;
}

static void log_attempt(const struct perf_event_attr *attr, const struct opening *opening, int result)
{
    fprintf(opening->log,
            "open %s: type=%u config=%#jx config1=%#jx config2=%#jx exclude_user=%u exclude_kernel=%u "
            "exclude_guest=%u precise_ip=%u pid=%d cpu=%d%s: %s\n",
            opening->name, attr->type, (uintmax_t)attr->config, (uintmax_t)attr->config1,
            (uintmax_t)attr->config2, attr->exclude_user, attr->exclude_kernel, attr->exclude_guest,
            attr->precise_ip, opening->place.task, opening->place.cpu,
            opening->group_fd == NO_FD ? "" : " in a group", result < 0 ? strerror(-result) : "ok");
}

int kernel_open(const union kernel_attr *attr, const struct opening *opening)
{
    const bool in_cgroup = opening->cgroup_fd != NO_FD;
    int result = 0;
    do {
        result = sys_perf_open(attr, in_cgroup ? opening->cgroup_fd : opening->place.task, opening->place.cpu,
                               opening->group_fd, in_cgroup ? PERF_FLAG_PID_CGROUP : 0);
        if (result < 0)
            result = -errno;
    } while (result == -EMFILE && fds_raise_limit());
    if (opening->log)
        log_attempt(&attr->fields, opening, result);
    return result;
}

int kernel_open_counter(const struct attr *attr, const struct opening *opening)
{
    const union kernel_attr full = kernel_attr_from(attr, opening);
    return kernel_open(&full, opening);
}

// ECHILD means that a child's copy of the group is half built or half torn down, which soon passes.
static ssize_t read_with_retries(int leader, uint64_t *words, size_t size)
{
    enum { RETRIES = 2000, PAUSE_US = 50 };
    for (int tries = 0;; tries++) {
        const ssize_t got = sys_perf_read(leader, words, size);
        if (got >= 0 || errno != ECHILD || tries == RETRIES)
            return got;
        usleep(PAUSE_US);
    }
}

bool kernel_read_group(int leader, size_t count, struct reading *values)
{
    enum { MEMBERS, ENABLED, RUNNING, FIRST_VALUE };
    uint64_t words[FIRST_VALUE + MIN(count, GROUP_READ_WORDS)];
    const ssize_t size = read_with_retries(leader, words, sizeof words);
    if (size < 0)
        return false;
    if ((size_t)size != (FIRST_VALUE + count) * sizeof *words) {
        errno = size ? EIO : ENODATA;
        return false;
    }
    for (size_t i = 0; i < count; i++)
        values[i] = (struct reading){words[FIRST_VALUE + i], words[ENABLED], words[RUNNING]};
    return true;
}

// To close in the background, the fds are first registered with an io_uring. That then holds the last
// references, and a kernel worker drops them after the ring is closed.
void kernel_close_all(const int *fds, size_t count, bool in_background)
{
    struct io_uring_params parameters = {0};
    const int ring = in_background ? (int)syscall(SYS_io_uring_setup, 1, &parameters) : NO_FD;
    if (ring >= 0)
        syscall(SYS_io_uring_register, ring, IORING_REGISTER_FILES, fds, count);
    // Members before their leaders, which spares the kernel regrouping them.
    while (count)
        sys_perf_close(fds[--count]);
    if (ring >= 0)
        close(ring);
}
