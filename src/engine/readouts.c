#include "engine/readouts.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "machine/hwmon.h"
#include "machine/topology.h"

struct sum {
    int64_t value;
    int failure; // an errno, or 0
};

// Of a sensor that accumulates.
struct meter {
    struct sum last, recent, total;
};

struct state {
    const struct launch *launch;
    struct constants constants;
    struct meter *meters; // by counter
    int64_t last_ns, recent_ns, total_ns;
};

struct constants readouts_constants(struct machine *machine, const struct target *target)
{
    return (struct constants){.machine = machine,
                              .on_cpus = target->kind == TARGET_CPUS,
                              .core_wide = target->cpus.count == topology_online(machine)->count};
}

static bool covers(const struct plan *plan, const struct counter *counter)
{
    (void)plan;
    return source_is_readout(counter->source);
}

static bool prepare(void *context, struct launch *launch, struct error *error)
{
    (void)error;
    struct state *state = context;
    const struct setup *setup = launch->setup;
    const struct constants constants =
        state->constants.machine ? state->constants : readouts_constants(setup->machine, setup->plan->target);
    *state = (struct state){.launch = launch,
                            .constants = constants,
                            .meters = arena_array(launch->arena, struct meter, setup->plan->counters.count)};
    return true;
}

static struct sum read_sensor(const struct sensor *sensor)
{
    struct sum now = {0};
    if (!hwmon_read(sensor, &now.value))
        now.failure = errno;
    return now;
}

static void add_difference(struct sum *sum, struct sum now, struct sum last)
{
    if (now.failure || last.failure)
        sum->failure = now.failure ? now.failure : last.failure;
    // hwmon does not say at which value a meter starts again.
    else if (last.value < 0 || now.value < last.value ||
             __builtin_add_overflow(sum->value, now.value - last.value, &sum->value))
        sum->failure = EOVERFLOW;
}

static bool collect(void *context, int64_t now_ns, bool keep, struct error *error)
{
    (void)error;
    struct state *state = context;
    const struct plan *plan = state->launch->setup->plan;
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct event *event = plan_event_of(plan, &plan->counters.items[i]);
        if (!event || !event->sensor || !event->sensor->accumulates)
            continue;
        struct meter *meter = &state->meters[i];
        const struct sum now = read_sensor(event->sensor);
        if (keep) {
            add_difference(&meter->recent, now, meter->last);
            add_difference(&meter->total, now, meter->last);
        }
        meter->last = now;
    }
    if (keep) {
        state->recent_ns += now_ns - state->last_ns;
        state->total_ns += now_ns - state->last_ns;
    }
    state->last_ns = now_ns;
    return true;
}

static bool begin(void *context, int64_t now_ns, struct error *error)
{
    return collect(context, now_ns, false, error);
}

static enum status take_constant(struct state *state, const struct event *event, int64_t *value)
{
    struct error unknown;
    double constant = NAN;
    if (!constants_find(&state->constants, false, NULL, event->id, &constant, &unknown) || isnan(constant)) {
        notes_add(state->launch->setup->notes, "Not supported: %s. This machine does not tell it.",
                  event->name);
        return STATUS_NOT_SUPPORTED;
    }
    *value = (int64_t)constant;
    return STATUS_COUNTED;
}

static enum status take_sensor(const struct state *state, const struct event *event, struct sum metered,
                               int64_t *value)
{
    const struct sum sum = event->sensor->accumulates ? metered : read_sensor(event->sensor);
    *value = sum.value;
    if (!sum.failure)
        return STATUS_COUNTED;
    const bool is_denied = sum.failure == EACCES || sum.failure == EPERM;
    notes_add(state->launch->setup->notes, "%s: %s. %s_input: %s.", is_denied ? "Denied" : "Not counted",
              event->name, event->sensor->path,
              sum.failure == EOVERFLOW ? "it went backwards" : strerror(sum.failure));
    return is_denied ? STATUS_DENIED : STATUS_NOT_COUNTED;
}

static bool take(void *context, struct arena *arena, bool whole_run, struct measurement *measurement,
                 struct error *error)
{
    (void)error;
    struct state *state = context;
    const struct plan *plan = state->launch->setup->plan;
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter *counter = &plan->counters.items[i];
        if (!covers(plan, counter) || !launch_has_counter(state->launch, counter))
            continue;
        const struct event *event = plan_event_of(plan, counter);
        struct meter *meter = &state->meters[i];
        struct counter_readings *readings = &measurement->readings[i];
        int64_t value = 0;
        if (event->sensor)
            readings->status = take_sensor(state, event, whole_run ? meter->total : meter->recent, &value);
        else
            readings->status = take_constant(state, event, &value);
        readings_set_single(arena, readings, (uint64_t)value,
                            (uint64_t)(whole_run ? state->total_ns : state->recent_ns));
        meter->recent = (struct sum){0};
    }
    state->recent_ns = 0;
    return true;
}

const struct engine engine_readouts = {
    .name = "readouts",
    .abilities = ENGINE_WHOLE_CPUS | ENGINE_ATTACHES | ENGINE_CGROUPS | ENGINE_INTERVALS | ENGINE_NO_INHERIT |
                 ENGINE_REPEATS | ENGINE_PROFILE | ENGINE_BY_TASK,
    .restriction = "a sensor or a fact about the machine knows nothing of functions",
    .state_size = sizeof(struct state),
    .covers = covers,
    .prepare = prepare,
    .begin = begin,
    .collect = collect,
    .take = take,
};
