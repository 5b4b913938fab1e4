#include "perf/probe_lease.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "process/detach.h"

#define GROUP_PREFIX "xstat_"

// Never O_TRUNC, which removes everyone's probes.
enum { CONTROL_FLAGS = O_RDWR | O_APPEND | O_CLOEXEC };

static bool lock(int control, int command, short type, off_t byte)
{
    return fcntl(control, command, &(struct flock){.l_type = type, .l_start = byte, .l_len = 1}) == 0;
}

// True if it is still in use. A line is "p:GROUP/NAME PLACE".
static bool remove_if_abandoned(struct arena *arena, int control, const char *line)
{
    if (!text_starts_with(line, "p:" GROUP_PREFIX))
        return false;
    char *end = NULL;
    const off_t byte = strtoll(line + strlen("p:" GROUP_PREFIX), &end, 16);
    if (!text_starts_with(end, "/site") || !lock(control, F_OFD_SETLK, F_WRLCK, byte))
        return false;
    const char *command = arena_printf(arena, "-%.*s\n", (int)strcspn(line + 1, " "), line + 1);
    return write(control, command, strlen(command)) < 0 && errno == EBUSY;
}

// Events are closed in the background, so their probes may be busy for a while yet.
static void sweep(int control)
{
    enum { TRIES = 80, PAUSE_STEP_US = 10000 };
    bool is_busy = true;
    for (unsigned tries = 0; is_busy && tries < TRIES; tries++) {
        usleep(tries * PAUSE_STEP_US);
        struct arena arena = {0};
        size_t size = 0;
        const char *listing = file_read_fd(&arena, control, &size);
        const string_vec lines = text_split(&arena, listing ? listing : "", "\n");
        is_busy = false;
        vec_each (line, &lines)
            is_busy |= remove_if_abandoned(&arena, control, *line);
        arena_free(&arena);
    }
}

static void be_sweeper(void *context)
{
    const off_t *byte = context;
    if (lock(STDIN_FILENO, F_OFD_SETLKW, F_WRLCK, *byte))
        sweep(STDIN_FILENO);
}

// A lock belongs to an opening of the file, so the sweeper needs its own. The first process of a container
// takes all others with it.
static bool start_sweeper(const char *control_path, off_t byte)
{
    const int control = getpid() == 1 ? -1 : open(control_path, CONTROL_FLAGS);
    if (control < 0)
        return false;
    const bool is_started = detach_helper(&(struct helper){
        .name = "probe-sweeper", .fds = &control, .fd_count = 1, .run = be_sweeper, .context = &byte});
    close(control);
    return is_started;
}

bool probe_lease_take(const char *control_path, struct probe_lease *lease, struct error *error)
{
    uint64_t random = 0;
    *lease = (struct probe_lease){.control = open(control_path, CONTROL_FLAGS)};
    const bool has_name = lease->control >= 0 && getrandom(&random, sizeof random, 0) == sizeof random;
    const off_t byte = (off_t)(random >> 16);
    if (!has_name || !lock(lease->control, F_OFD_SETLK, F_WRLCK, byte)) {
        error_set(error, "cannot define probes in tracefs: %m");
        if (lease->control >= 0)
            close(lease->control);
        return remedy(error, "a kernel in lockdown forbids them; see /sys/kernel/security/lockdown");
    }
    snprintf(lease->group, sizeof lease->group, GROUP_PREFIX "%012jx", (uintmax_t)byte);
    lease->has_sweeper = start_sweeper(control_path, byte);
    return true;
}

void probe_lease_end(struct probe_lease *lease)
{
    if (!lease->has_sweeper)
        sweep(lease->control);
    close(lease->control);
}
