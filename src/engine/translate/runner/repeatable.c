#include "engine/translate/runner/repeatable.h"

#include <linux/futex.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>

#include "engine/translate/runner/guest.h"
#include "engine/translate/runner/shared.h"

#define NS_PER_SECOND INT64_C(1000000000)

// In May 2033, so that no file seems to come from the future.
#define STARTING_TIME_NS (2000000000 * NS_PER_SECOND)

static uint64_t state;

void repeatable_start(uint64_t seed)
{
    state = seed;
}

// SplitMix64.
uint64_t repeatable_seed(void)
{
    uint64_t value = __atomic_add_fetch(&state, UINT64_C(0x9e3779b97f4a7c15), __ATOMIC_RELAXED);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

static void overwrite(uint64_t address, size_t size)
{
    uint64_t words[32];
    for (size_t done = 0; done < size; done += sizeof words) {
        for (size_t i = 0; i < LENGTH(words) && done + i * sizeof *words < size; i++)
            words[i] = repeatable_seed();
        guest_write(address + done, words, MIN(sizeof words, size - done));
    }
}

static bool is_random_device(uint64_t fd)
{
    enum { DEV_RANDOM = 1 << 8 | 8, DEV_URANDOM };
    struct stat file = {0};
    return SYSTEM(fstat, fd, &file) == 0 && S_ISCHR(file.st_mode) &&
           (file.st_rdev == DEV_RANDOM || file.st_rdev == DEV_URANDOM);
}

static struct timespec wall_clock(void)
{
    struct timespec real = {0};
    SYSTEM(clock_gettime, CLOCK_REALTIME, &real);
    const int64_t real_ns = real.tv_sec * NS_PER_SECOND + real.tv_nsec;
    REPLACE(ledger->clock_shift_ns, 0, STARTING_TIME_NS - real_ns);
    const int64_t now_ns = MAX(real_ns + ledger->clock_shift_ns, STARTING_TIME_NS);
    return (struct timespec){now_ns / NS_PER_SECOND, now_ns % NS_PER_SECOND};
}

static bool is_wall_clock(uint64_t clock)
{
    const int id = (int)clock;
    return id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE || id == CLOCK_REALTIME_ALARM ||
           id == CLOCK_TAI;
}

// Which argument points at a timeout that may be a deadline; 0 if none does.
static size_t argument_with_deadline(const struct call *call)
{
    enum { FUTEX_LOCK_PI_2 = 13, SYSTEM_FUTEX_WAITV = 449 };
    const int operation = (int)call->arguments[1] & FUTEX_CMD_MASK;
    switch (call->number) {
    case SYS_futex:
        return operation == FUTEX_WAIT_BITSET || operation == FUTEX_WAIT_REQUEUE_PI ||
                       operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI_2
                   ? 3
                   : 0;
    case SYS_clock_nanosleep:
    case SYS_timer_settime:
    case SYS_timerfd_settime:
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

// Only a time on the wall clock is over thirty years, so the call's clock need not be known.
static void shift_deadline(struct call *call, struct timespec times[2])
{
    const size_t argument = argument_with_deadline(call);
    const size_t count = call->number == SYS_timer_settime || call->number == SYS_timerfd_settime ? 2 : 1;
    struct timespec *deadline = &times[count - 1];
    if (!argument || !call->arguments[argument] ||
        !guest_read(times, call->arguments[argument], count * sizeof *times))
        return;
    if (deadline->tv_sec < 1000000000 || deadline->tv_sec > UINT32_MAX ||
        (uint64_t)deadline->tv_nsec >= NS_PER_SECOND)
        return;
    wall_clock();
    const int64_t real_ns = deadline->tv_sec * NS_PER_SECOND + deadline->tv_nsec - ledger->clock_shift_ns;
    *deadline = (struct timespec){real_ns / NS_PER_SECOND, real_ns % NS_PER_SECOND};
    call->arguments[argument] = (uint64_t)times;
}

// The real call is made first, so that it fails as it would.
int64_t repeatable_call(struct call *call)
{
    struct timespec times[2];
    struct call shifted = *call;
    shift_deadline(&shifted, times);
    const int64_t result = entry_call(&shifted);
    const uint64_t number = call->number, *it = call->arguments;
    if (result < 0)
        return result;
    if (number == SYS_getrandom)
        overwrite(it[0], (size_t)result);
    if ((number == SYS_read || number == SYS_pread64) && is_random_device(it[0]))
        overwrite(it[1], (size_t)result);
    if (number != SYS_time && number != SYS_gettimeofday &&
        !(number == SYS_clock_gettime && is_wall_clock(it[0])))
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
