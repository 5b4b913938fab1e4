#include "engine/translate/runner/clock.h"

#include <linux/futex.h>
#include <sys/time.h>

#include "engine/translate/runner/guest.h"
#include "engine/translate/runner/shared.h"

#define NS_PER_SECOND INT64_C(1000000000)

// In May 2033, so that no file seems to come from the future.
#define STARTING_TIME_NS (2000000000 * NS_PER_SECOND)

static struct timespec timespec_of(int64_t ns)
{
    return (struct timespec){ns / NS_PER_SECOND, ns % NS_PER_SECOND};
}

// 0 unless it is a valid time on the wall clock. No other clock is past thirty years.
static int64_t wall_ns_of(struct timespec time)
{
    if (time.tv_sec < 1000000000 || time.tv_sec > UINT32_MAX || (uint64_t)time.tv_nsec >= NS_PER_SECOND)
        return 0;
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static int64_t real_ns(void)
{
    struct timespec now = {0};
    SYSTEM(clock_gettime, CLOCK_REALTIME, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

// The first caller starts the clock. The ledger may hold anything, so sums wrap.
static uint64_t shift_ns(int64_t now_ns)
{
    REPLACE(ledger->clock_shift_ns, 0, STARTING_TIME_NS - now_ns);
    return (uint64_t)ledger->clock_shift_ns;
}

static struct timespec wall_clock(void)
{
    const int64_t now_ns = real_ns(), shifted_ns = (int64_t)((uint64_t)now_ns + shift_ns(now_ns));
    return timespec_of(MAX(shifted_ns, STARTING_TIME_NS));
}

// Which argument points at times that may be on the wall clock; 0 if none does.
static size_t argument_with_times(const struct call *call)
{
    enum { FUTEX_LOCK_PI_2 = 13, SYSTEM_FUTEX_WAITV = 449 };
    const int operation = (int)call->arguments[1] & FUTEX_CMD_MASK;
    const bool waits_until = operation == FUTEX_WAIT_BITSET || operation == FUTEX_WAIT_REQUEUE_PI ||
                             operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI_2;
    switch (call->number) {
    case SYS_futex:
        return waits_until ? 3 : 0;
    case SYS_clock_nanosleep:
    case SYS_timer_settime:
    case SYS_timerfd_settime:
    case SYS_utimensat:
        return 2;
    case SYSTEM_FUTEX_WAITV:
        return 3;
    case SYS_mq_timedsend:
    case SYS_mq_timedreceive:
        return 4;
    default:
        return 0;
    }
}

// A file that is given a time from before the run keeps just that.
void clock_shift_arguments(struct call *call, struct timespec copy[2])
{
    const size_t argument = argument_with_times(call);
    const bool is_for_file = call->number == SYS_utimensat;
    const size_t count =
        is_for_file || call->number == SYS_timer_settime || call->number == SYS_timerfd_settime ? 2 : 1;
    if (!argument || !call->arguments[argument] ||
        !guest_read(copy, call->arguments[argument], count * sizeof *copy))
        return;
    for (size_t i = 0; i < count; i++) {
        const int64_t shown_ns = wall_ns_of(copy[i]);
        if (!shown_ns || (is_for_file && !LOAD(ledger->clock_shift_ns)))
            continue;
        const int64_t ns = (int64_t)((uint64_t)shown_ns - shift_ns(real_ns()));
        if (!is_for_file || ns >= orders->started_ns)
            copy[i] = timespec_of(ns);
    }
    call->arguments[argument] = (uint64_t)copy;
}

// statx's times differ from a timespec only in a reserved half, which is 0.
static void shift_file_times(uint64_t address, size_t count)
{
    struct timespec times[4];
    if (!guest_read(times, address, count * sizeof *times))
        return;
    for (size_t i = 0; i < count; i++) {
        const int64_t ns = wall_ns_of(times[i]), now_ns = ns >= orders->started_ns ? real_ns() : 0;
        if (ns && ns <= now_ns)
            times[i] = timespec_of((int64_t)((uint64_t)ns + shift_ns(now_ns)));
    }
    guest_write(address, times, count * sizeof *times);
}

static bool is_wall_clock(int id)
{
    return id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE || id == CLOCK_REALTIME_ALARM ||
           id == CLOCK_TAI;
}

int64_t clock_shift_results(const struct call *call, int64_t result)
{
    const uint64_t number = call->number, *it = call->arguments;
    if (number == SYS_stat || number == SYS_lstat || number == SYS_fstat || number == SYS_newfstatat)
        shift_file_times(it[number == SYS_newfstatat ? 2 : 1] + offsetof(struct stat, st_atim), 3);
    if (number == SYS_statx)
        shift_file_times(it[4] + offsetof(struct statx, stx_atime), 4);
    if (number != SYS_time && number != SYS_gettimeofday &&
        !(number == SYS_clock_gettime && is_wall_clock((int)it[0])))
        return result;
    const struct timespec now = wall_clock();
    if (number == SYS_clock_gettime)
        guest_write(it[1], &now, sizeof now);
    else if (number == SYS_gettimeofday && it[0])
        guest_write(it[0], &(struct timeval){now.tv_sec, now.tv_nsec / 1000}, sizeof(struct timeval));
    else if (it[0])
        guest_write(it[0], &now.tv_sec, sizeof now.tv_sec);
    return number == SYS_time ? now.tv_sec : result;
}
