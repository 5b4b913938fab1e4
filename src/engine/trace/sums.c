#include "engine/trace/sums.h"

#include <linux/perf_event.h>
#include <sys/param.h>

#include "base/text.h"
#include "engine/simulated.h"

// A stop's cost varies by about this fraction of itself, so anything smaller is lost in it.
enum { NOISE_SHARE = 4 };

// Time and hardware events vary far more: a real stop can take over three times as long as those that were
// measured.
enum { HARDWARE_NOISE_FACTOR = 16 };

struct sum {
    struct counter_readings readings;
    uint64_t empty[CALIBRATIONS];
};

struct sums sums_new(struct arena *arena, const struct counters_request *request)
{
    return (struct sums){.arena = arena,
                         .request = request,
                         .items = arena_array(arena, struct sum, request->plan->counters.count)};
}

// What the thread's counters hold since they were last taken.
static const struct counter_readings *take(const struct sums *sums, struct counters *counters,
                                           struct arena *arena)
{
    struct counter_readings *taken =
        arena_array(arena, struct counter_readings, sums->request->plan->counters.count);
    counters_take(counters, arena, true, taken);
    return taken;
}

void sums_add(struct sums *sums, struct counters *counters)
{
    struct arena scratch = {0};
    const struct counter_readings *taken = take(sums, counters, &scratch);
    for (size_t i = 0; i < sums->request->plan->counters.count; i++) {
        struct counter_readings *sum = &sums->items[i].readings;
        if (!sum->values)
            readings_set_single(sums->arena, sum, 0, 0);
        sum->status = status_worse(sum->status, taken[i].status);
        sum->context = taken[i].context;
        readings_add_up(&taken[i], sum->values);
    }
    arena_free(&scratch);
}

void sums_add_calibration(struct sums *sums, struct counters *counters)
{
    struct arena scratch = {0};
    const struct counter_readings *taken = take(sums, counters, &scratch);
    for (size_t i = 0; i < sums->request->plan->counters.count; i++)
        sums->items[i].empty[sums->calibrations] = taken[i].count ? taken[i].values[0].value : 0;
    sums->calibrations++;
    arena_free(&scratch);
}

static int by_value(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

// How far the cost that is taken out may be from the true one. Stops that were measured alike prove nothing
// about the kernel's side of a hardware event, since a real stop takes another path there.
static uint64_t noise_of(const struct sums *sums, const struct sum *sum, const struct counter *counter)
{
    const struct attr *attr = &counter->encoding.attr;
    const bool is_clock = text_equal(plan_event_of(sums->request->plan, counter)->unit, "msec");
    const bool is_hardware = attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
                             attr->type != PERF_TYPE_BREAKPOINT;
    const uint64_t low = sum->empty[CALIBRATIONS / 4], high = sum->empty[CALIBRATIONS * 3 / 4];
    if (low == high && !is_clock && (!is_hardware || attr->exclude & EXCLUDE_KERNEL))
        return 0;
    return high * sums->stops * (is_clock || is_hardware ? HARDWARE_NOISE_FACTOR : 1);
}

static void subtract_stops(const struct sums *sums, struct sum *sum, const struct counter *counter)
{
    const struct event *event = plan_event_of(sums->request->plan, counter);
    qsort(sum->empty, CALIBRATIONS, sizeof *sum->empty, by_value);
    uint64_t *value = &sum->readings.values->value;
    const uint64_t cost = sum->empty[CALIBRATIONS / 2] * sums->stops;
    *value -= MIN(cost, *value);
    if (!event)
        return;
    const uint64_t noise = noise_of(sums, sum, counter);
    if (noise <= *value)
        return;
    const bool is_lost = noise / NOISE_SHARE > *value;
    if (is_lost)
        sum->readings.status = status_worse(sum->readings.status, STATUS_NOT_COUNTED);
    notes_add(sums->request->notes,
              "The probes' own cost dominates %s%s. Choose a function that does more in each call, or add "
              "--simulate.",
              event->name,
              is_lost ? ", which is therefore not counted" : ": it was taken out, but what is left is rough");
}

void sums_take(struct sums *sums, struct counter_readings *readings)
{
    const struct plan *plan = sums->request->plan;
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter *counter = &plan->counters.items[i];
        struct sum *sum = &sums->items[i];
        if (plan->groups.items[counter->group].pass != sums->request->pass ||
            counter->source == SOURCE_SYMBOL)
            continue;
        if (source_is_tool_count(counter->source)) {
            simulated_refuse_unsimulated(plan, counter, sums->request->notes, &readings[i]);
        } else if (counter->source != SOURCE_KERNEL) {
            readings[i].status = STATUS_NOT_SUPPORTED;
            notes_add(sums->request->notes,
                      "Not supported: %s. Within a function only counters can be had, such as task-clock.",
                      plan_counter_name(plan, counter));
        } else if (sum->readings.values && sums->calibrations == CALIBRATIONS) {
            subtract_stops(sums, sum, counter);
            readings[i] = sum->readings;
        } else {
            readings[i].status = STATUS_NOT_COUNTED;
        }
    }
}
