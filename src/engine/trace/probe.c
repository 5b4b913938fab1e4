#include "engine/trace/probe.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "engine/trace/within.h"

// Something of xstat's own to break on.
static volatile uint64_t own_variable;

static __attribute__((noinline)) void own_function(void)
{
    own_variable = 0;
}

static const struct counter *counter_of(const struct probe *probe)
{
    return &probe->request->plan->counters.items[probe->counter];
}

static const struct event *event_of(const struct probe *probe)
{
    return &probe->request->plan->events->items[counter_of(probe)->event];
}

static bool is_code(const struct probe *probe)
{
    return counter_of(probe)->encoding.attr.breakpoint_access == HW_BREAKPOINT_X;
}

static uint64_t own_address(const struct probe *probe)
{
    return is_code(probe) ? (uintptr_t)own_function : (uintptr_t)&own_variable;
}

// The fd, or minus the errno.
static int open_breakpoint(const struct probe *probe, pid_t tid, uint64_t address)
{
    const struct opening opening = {.place = {tid, ANY_CPU},
                                    .cgroup_fd = NO_FD,
                                    .group_fd = NO_FD,
                                    .name = event_of(probe)->name,
                                    .log = probe->request->log};
    struct attr attr = counter_of(probe)->encoding.attr;
    attr.config[BREAKPOINT_ADDRESS] = address;
    union kernel_attr full = kernel_attr_from(&attr, &opening);
    full.fields.disabled = false;
    return kernel_open(&full, &opening);
}

void probe_remove(struct probe *probe, struct placement *placement)
{
    vec_each (placed, placement) {
        struct reading reading = {0};
        if (!kernel_read_group(placed->fd, 1, &reading))
            probe->failure = errno;
        if (placed->site->is_conditional)
            probe->branches += reading.value;
        else if (placed->site->is_reentry)
            probe->reentries += reading.value;
        else
            probe->total.value += reading.value;
        probe->total.enabled += placed == placement->items ? reading.enabled : 0;
        sys_perf_close(placed->fd);
    }
    placement->count = 0;
}

bool probe_place(struct probe *probe, struct placement *placement, pid_t tid, const struct binding *binding,
                 struct error *error)
{
    const uint64_t first = binding->site ? binding_address(binding, binding->site) : 0;
    if (placement->count && placement->items[0].address == first)
        return true;
    probe_remove(probe, placement);
    for (const struct symbol_site *site = binding->site; first && site; site = site->next) {
        const uint64_t address = binding_address(binding, site);
        const int fd = placement->count < BREAKPOINTS_MAX ? open_breakpoint(probe, tid, address) : -ENOSPC;
        if (fd == -ENOSPC || fd == -EMFILE || fd == -ENFILE || fd == -ENOMEM)
            return trap_fail_to_open(event_of(probe)->name, -fd, error);
        if (fd >= 0)
            placement->items[placement->count++] = (struct placed_probe){address, site, fd};
        else if (fd != -ESRCH)
            probe->failure = -fd;
    }
    return true;
}

static size_t breakpoints_needed(const struct probe *probe)
{
    if (probe->is_window)
        return within_traps_needed(event_of(probe)->symbol);
    size_t count = 0;
    for (const struct symbol_site *site = event_of(probe)->symbol; site; site = site->next)
        count++;
    return count;
}

static bool refuse_for_room(const struct probe *probe, struct error *error)
{
    const size_t needed = breakpoints_needed(probe);
    if (needed == 1)
        return negotiate_fatal(&counter_of(probe)->encoding.attr, event_of(probe)->name, ENOSPC, 0, error);
    error_set(error, "no debug register is left for %s: most CPUs have 4, and it takes %zu %s",
              event_of(probe)->name, needed,
              probe->is_window ? "under --within" : "for its clones and the branches that lead to them");
    return remedy(error, "count fewer at once, or add --simulate, which needs none");
}

bool probes_fit(struct probe *probes, size_t count, pid_t tid, struct error *error)
{
    struct arena scratch = {0};
    int_vec fds = {0};
    bool fit = true;
    for (struct probe *probe = probes; fit && probe < probes + count; probe++) {
        for (size_t left = breakpoints_needed(probe); fit && left; left--) {
            const int fd = open_breakpoint(probe, tid, own_address(probe));
            if (fd >= 0)
                vec_push(&scratch, &fds, fd);
            else if (fd == -ENOSPC)
                fit = refuse_for_room(probe, error);
            else if (fd == -EACCES || fd == -EPERM || fd == -ENOENT || fd == -ENOSYS)
                probe->failure = -fd;
        }
    }
    kernel_close_all(fds.items, fds.count, false);
    arena_free(&scratch);
    return fit;
}

// What a hit costs on this machine is measured on xstat itself.
static void note_cost_of_hits(const struct probe *probe)
{
    enum { TRIALS = 50, WORTH_MEASURING = 1000 };
    if (probe->is_window || probe->total.value < WORTH_MEASURING)
        return;
    const int fd = open_breakpoint(probe, OWN_TASK, own_address(probe));
    if (fd < 0)
        return;
    const int64_t start = clock_now_ns();
    for (int i = 0; i < TRIALS; i++)
        own_function();
    const double cost = (double)(clock_now_ns() - start) / TRIALS * (double)probe->total.value;
    sys_perf_close(fd);
    if (cost > (double)probe->total.enabled / 10)
        notes_add(probe->request->notes,
                  "The breakpoint of %s costs some microseconds a hit, which %s the times and kernel counts; "
                  "its own count is exact.",
                  event_of(probe)->name,
                  cost > (double)probe->total.enabled / 2 ? "dominates" : "is over a tenth of");
}

// The machine's own arena would grow with each run.
static bool is_reachable(const struct probe *probe, struct arena *arena)
{
    struct machine machine = *probe->request->machine;
    machine.arena = arena;
    return symbol_is_reachable(&machine, event_of(probe)->symbol);
}

// A 0 must mean that nothing happened, not that nothing could be seen.
static enum status status_of(const struct probe *probe, struct arena *arena)
{
    const struct counters_request *request = probe->request;
    const struct event *event = event_of(probe);
    if (probe->failure == EACCES || probe->failure == EPERM) {
        notes_add(request->notes, "Denied: %s. %s", event->name,
                  failures_permission(arena, request->machine, PARANOID_USER));
        return STATUS_DENIED;
    }
    if (probe->failure) {
        notes_add(request->notes, "Not supported: %s. The kernel refuses its breakpoint: %s.%s", event->name,
                  strerror(probe->failure),
                  is_code(probe) ? "" : " It must be aligned, and x86 cannot watch reads alone.");
        return STATUS_NOT_SUPPORTED;
    }
    if (probe->untraced)
        notes_add(request->notes,
                  "Not counted: %s%s. %s is set-uid or otherwise gains privilege, so it had to run untraced. "
                  "Run xstat as root.",
                  probe->is_window ? "anything within " : "",
                  probe->is_window ? event->symbol->name : event->name, probe->untraced);
    else if (probe->blind_in)
        notes_add(
            request->notes,
            "Not counted: %s. In %s it cannot be found by tracing: it is an IFUNC of a static program or "
            "a plug-in, or the program is 32-bit or has an unknown loader. Add --simulate.",
            event->name, probe->blind_in);
    else if (probe->hidden_in)
        notes_add(request->notes, SYMBOL_HIDDEN_NOTE, event->name, probe->hidden_in, event->symbol->name,
                  event->symbol->path);
    else if (probe->branches)
        notes_add(request->notes,
                  "Not counted: %s. A conditional branch of its own leads to its first instruction, and a "
                  "breakpoint cannot tell that from a call. Add --simulate.",
                  event->name);
    else if (!probe->was_placed)
        notes_add(request->notes, "Not counted: %s. The command never loaded %s.", event->name,
                  event->symbol->path);
    else if (!probe->total.value && is_code(probe) && !is_reachable(probe, arena))
        notes_add(request->notes,
                  "Not counted: %s. Nothing in %s calls it, so any calls were inlined; mark it noinline.",
                  event->name, event->symbol->path);
    else
        return STATUS_COUNTED;
    return STATUS_NOT_COUNTED;
}

void probe_take(const struct probe *probe, struct arena *arena, struct counter_readings *readings)
{
    note_cost_of_hits(probe);
    readings_set_single(arena, readings, probe->total.value - MIN(probe->reentries, probe->total.value),
                        probe->total.enabled);
    readings->context = CONTEXT_USER;
    readings->status = status_of(probe, arena);
}
