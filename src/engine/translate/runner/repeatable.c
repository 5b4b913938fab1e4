#include "engine/translate/runner/repeatable.h"

#include <sys/stat.h>

#include "engine/translate/runner/clock.h"
#include "engine/translate/runner/guest.h"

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

// The real call is made first, so that it fails as it would.
int64_t repeatable_call(const struct call *call)
{
    struct timespec times[2];
    struct call shifted = *call;
    clock_shift_arguments(&shifted, times);
    const int64_t result = entry_call(&shifted);
    const uint64_t number = call->number, *it = call->arguments;
    if (result < 0)
        return result;
    if (number == SYS_getrandom)
        overwrite(it[0], (size_t)result);
    if ((number == SYS_read || number == SYS_pread64) && is_random_device(it[0]))
        overwrite(it[1], (size_t)result);
    return clock_shift_results(call, result);
}
