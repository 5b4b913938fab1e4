#include "perf/probes.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "event/probe.h"
#include "machine/topology.h"
#include "machine/tracefs.h"
#include "perf/fallback.h"
#include "perf/kernel.h"
#include "perf/probe_lease.h"

// The kernel's own ENOTSUPP, which has no name outside it.
enum { INSTRUCTION_REFUSED = 524 };

// Closing each takes the kernel tens of milliseconds, in which nobody can open a tracepoint.
enum { SITES_MAX = 512 };

struct probes {
    struct machine *machine;
    struct probe_lease lease;
    bool stays_with_task; // as in struct attr
    bool arms_everywhere; // in every process that maps the file, counted or not
    struct map index;     // by site
    VEC(uint64_t) ids;

    // Only the last event on a probe is slow to close, so each has one that outlasts the counters. A uprobe's
    // arms it in xstat alone, and may be closed after xstat has gone.
    int_vec private_holders;
    int_vec public_holders; // these arm it for others too
};

static bool can_stay_with_task(void)
{
    struct attr dummy = kernel_dummy;
    dummy.stays_with_task = true;
    const int fd = kernel_open_counter(
        &dummy, &(struct opening){
                    .place = {OWN_TASK, ANY_CPU}, .cgroup_fd = NO_FD, .group_fd = NO_FD, .inherit = true});
    if (fd >= 0)
        sys_perf_close(fd);
    return fd >= 0;
}

// A uprobe fires in the processes for which its events were made. But the kernel swaps inherited events
// between related tasks, and when one of them exits, the other is left with an event that was made for the
// dead one, and counts no more. Where swaps cannot be forbidden, the probe must fire in all processes.
static struct probes *probes_new(struct machine *machine, const struct target *target, struct error *error)
{
    struct probes probes = {.machine = machine};
    if (!probe_lease_take(tracefs_probes_path(machine), &probes.lease, error))
        return NULL;
    const bool inherits = target->kind != TARGET_CPUS && !target->no_inherit;
    probes.stays_with_task = inherits && can_stay_with_task();
    probes.arms_everywhere = inherits && !probes.stays_with_task;
    return arena_copy(machine->arena, &probes, 1, sizeof probes);
}

// Each site has a tracepoint of its own. One may have several, but the kernel does not refuse to remove those
// while they are in use.
static bool define(struct probes *probes, const char *place, struct error *error)
{
    struct arena *arena = probes->machine->arena;
    const char *group = probes->lease.group;
    const char *command = arena_printf(arena, "p:%s/site%zu %s\n", group, probes->ids.count, place);
    if (write(probes->lease.control, command, strlen(command)) < 0)
        return fail(error, "the kernel refuses the probe: %m");
    const char *tracepoint = arena_printf(arena, "%s:site%zu", group, probes->ids.count);
    vec_push(arena, &probes->ids, 0);
    return tracefs_id(probes->machine, tracepoint, vec_last(&probes->ids), error);
}

static bool hold(struct probes *probes, bool everywhere, int_vec *holders, struct error *error)
{
    const struct attr attr = {.type = PERF_TYPE_TRACEPOINT, .config = {*vec_last(&probes->ids)}};
    struct opening opening = {
        .place = {OWN_TASK, ANY_CPU}, .cgroup_fd = NO_FD, .group_fd = NO_FD, .is_running = true};
    if (everywhere && topology_online(probes->machine)->count)
        opening.place = (struct place){ANY_TASK, topology_online(probes->machine)->items[0]};
    const int fd = kernel_open_counter(&attr, &opening);
    if (fd >= 0) {
        vec_push(probes->machine->arena, holders, fd);
        return true;
    }
    if (fd == -INSTRUCTION_REFUSED)
        return fail(error, "the kernel cannot probe its first instruction");
    error_set(error, "the kernel cannot arm the probe: %s", strerror(-fd));
    if (fallback_is_denial(fd))
        return remedy(error, "it takes CAP_PERFMON or CAP_SYS_ADMIN, which root in a container may lack");
    return false;
}

static bool define_in_kernel(struct probes *probes, const struct probe_site *site, struct error *error)
{
    if (!define(probes, site->kernel_place, error))
        return remedy(error, "it allows none in code that probes themselves need, or that ran only at boot; "
                             "count a function that calls this one");
    return hold(probes, false, &probes->public_holders, error);
}

static bool is_unchanged(int fd, const struct stat *before)
{
    struct stat now;
    return fstat(fd, &now) == 0 && file_is_one_inode(&now, before) &&
           now.st_mtim.tv_sec == before->st_mtim.tv_sec && now.st_mtim.tv_nsec == before->st_mtim.tv_nsec;
}

// The kernel looks at the instruction only when it finds it mapped, and tells of a refusal only if that is
// while an event is being opened. So xstat has it mapped then.
static bool define_in_open_file(struct probes *probes, const struct probe_site *site, int fd,
                                struct error *error)
{
    struct arena *arena = probes->machine->arena;
    if (!is_unchanged(fd, &site->file->status))
        return fail(error, "%s changed while xstat was reading it", site->file->name);
    const char *semaphore = site->semaphore ? arena_printf(arena, "(%#jx)", (uintmax_t)site->semaphore) : "";
    if (!define(probes,
                arena_printf(arena, "/proc/self/fd/%d:%#jx%s", fd, (uintmax_t)site->position, semaphore),
                error))
        return false;
    const uint64_t page_start = site->position - site->position % (uint64_t)getpagesize();
    void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, (off_t)page_start);
    if (page == MAP_FAILED)
        return fail(error, "cannot map %s: %m", site->file->name);
    const bool is_held = hold(probes, false, &probes->private_holders, error);
    munmap(page, 1);
    if (is_held && probes->arms_everywhere)
        return hold(probes, true, &probes->public_holders, error);
    return is_held;
}

static bool define_site(struct probes *probes, const struct probe_site *site, struct error *error)
{
    if (!site->file)
        return define_in_kernel(probes, site, error);
    const int fd = file_open_regular(site->file->path);
    if (fd < 0)
        return fail(error, "cannot open %s: %m", site->file->path);
    const bool is_defined = define_in_open_file(probes, site, fd, error);
    close(fd);
    return is_defined;
}

static const char *key_of(struct arena *arena, const struct probe_site *site)
{
    if (!site->file)
        return site->kernel_place;
    return arena_printf(arena, "%ju %ju %ju", (uintmax_t)site->file->status.st_dev,
                        (uintmax_t)site->file->status.st_ino, (uintmax_t)site->position);
}

static bool give_id(struct probes *probes, struct encoding *encoding, struct error *error)
{
    struct arena *arena = probes->machine->arena;
    const size_t index =
        map_intern_string(arena, &probes->index, key_of(arena, encoding->probe), probes->ids.count);
    if (index == SITES_MAX)
        return fail(error, "the probes have more than the limit of %d sites", SITES_MAX);
    if (index == probes->ids.count && !define_site(probes, encoding->probe, error))
        return false;
    encoding->attr.config[0] = probes->ids.items[index];
    encoding->attr.stays_with_task = encoding->probe->file && probes->stays_with_task;
    return true;
}

bool probes_define(struct machine *machine, const struct target *target, event_vec *events,
                   struct notes *notes, struct probes **probes, struct error *error)
{
    vec_each (event, events) {
        if (!event_is_probe(event))
            continue;
        if (!*probes)
            *probes = probes_new(machine, target, error);
        if (!*probes)
            return false;
        vec_each (encoding, &event->encodings)
            if (!give_id(*probes, encoding, error))
                return within_context(error, "%.200s", event->name);
        if ((*probes)->arms_everywhere && event->encodings.items[0].probe->file)
            notes_add(notes,
                      "Before Linux 6.12 a probe also costs time in other processes that use its file. "
                      "They are not counted.");
    }
    return true;
}

void probes_close(struct probes *probes)
{
    if (!probes)
        return;
    kernel_close_all(probes->public_holders.items, probes->public_holders.count, false);
    kernel_close_all(probes->private_holders.items, probes->private_holders.count, true);
    probe_lease_end(&probes->lease);
}
