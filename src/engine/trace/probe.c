#include "engine/trace/probe.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <string.h>

#include "base/clock.h"
#include "symbols/symbol.h"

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

void probe_place(struct probe *probe, struct placed_probe *placed, pid_t tid, uint64_t address)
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
    const int fd = kernel_open(&full, &opening);
    if (fd >= 0)
        *placed = (struct placed_probe){address, fd};
    else if (fd != -ESRCH)
        probe->failure = -fd;
}

void probe_remove(struct probe *probe, struct placed_probe *placed)
{
    struct reading reading = {0};
    if (!placed->address)
        return;
    if (!kernel_read_group(placed->fd, 1, &reading))
        probe->failure = errno;
    probe->total.value += reading.value;
    probe->total.enabled += reading.enabled;
    sys_perf_close(placed->fd);
    placed->address = 0;
}

static bool had_room(const struct probe *probe, struct error *error)
{
    if (probe->failure != ENOSPC && probe->failure != EMFILE)
        return true;
    return negotiate_fatal(&counter_of(probe)->encoding.attr, event_of(probe)->name, probe->failure, 0,
                           error);
}

bool probes_fit(const struct probe *probes, size_t count, pid_t tid, struct error *error)
{
    if (!count)
        return true;
    struct probe trial = *probes;
    struct placed_probe placed = {0};
    if (!trial.is_window)
        probe_place(&trial, &placed, tid, own_address(&trial));
    const bool fit = had_room(&trial, error) && probes_fit(probes + 1, count - 1, tid, error);
    probe_remove(&trial, &placed);
    return fit;
}

// What a hit costs on this machine is measured on xstat itself.
static void note_cost_of_hits(const struct probe *probe)
{
    enum { TRIALS = 50, WORTH_MEASURING = 1000 };
    struct probe trial = *probe;
    struct placed_probe placed = {0};
    if (probe->is_window || probe->total.value < WORTH_MEASURING)
        return;
    probe_place(&trial, &placed, OWN_TASK, own_address(probe));
    const int64_t start = clock_now_ns();
    for (int i = 0; i < TRIALS; i++)
        own_function();
    const double cost = (double)(clock_now_ns() - start) / TRIALS * (double)probe->total.value;
    probe_remove(&trial, &placed);
    if (cost > (double)probe->total.enabled / 10)
        notes_add(probe->request->notes,
                  "The breakpoint of %s costs some microseconds a hit, which %s the times and kernel counts; "
                  "its own count is exact.",
                  event_of(probe)->name,
                  cost > (double)probe->total.enabled / 2 ? "dominates" : "is over a tenth of");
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
    if (!probe->was_placed)
        notes_add(request->notes, "Not counted: %s. The command never loaded %s%s.", event->name,
                  event->symbol->path,
                  event->symbol->is_ifunc ? ", or its IFUNC could not be resolved there" : "");
    else if (!probe->total.value && is_code(probe) && !symbol_is_reachable(request->machine, event->symbol))
        notes_add(request->notes,
                  "Not counted: %s. Nothing in %s calls it, so any calls were inlined; mark it noinline.",
                  event->name, event->symbol->path);
    else
        return STATUS_COUNTED;
    return STATUS_NOT_COUNTED;
}

bool probe_take(const struct probe *probe, struct arena *arena, struct counter_readings *readings,
                struct error *error)
{
    if (!had_room(probe, error))
        return false;
    note_cost_of_hits(probe);
    readings_set_single(arena, readings, probe->total.value, probe->total.enabled);
    readings->context = CONTEXT_USER;
    readings->status = status_of(probe, arena);
    return true;
}
