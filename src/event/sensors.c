#include "event/sensors.h"

#include <fnmatch.h>
#include <linux/perf_event.h>
#include <string.h>

#include "base/text.h"
#include "event/encode.h"
#include "machine/hwmon.h"

static bool is_on_chip(const struct sensor *sensor, const char *chip)
{
    return fnmatch(chip, sensor->chip, FNM_CASEFOLD) == 0 || strcasecmp(chip, sensor->device) == 0 ||
           strcasecmp(chip, "hwmon") == 0;
}

static bool is_named(const struct sensor *sensor, const char *name)
{
    return strcasecmp(name, sensor->name) == 0 || strcasecmp(name, sensor->channel) == 0;
}

// A name that only this sensor has. Devices' numbers may change at a boot, so they are the last resort.
static const char *full_name(struct arena *arena, const sensor_vec *all, const struct sensor *sensor)
{
    const char *chip = sensor->chip, *name = sensor->name;
    vec_each (other, all) {
        if (other == sensor || !text_equal(other->chip, sensor->chip) || !is_named(other, sensor->name))
            continue;
        if (text_equal(other->device, sensor->device))
            name = sensor->channel;
        chip = sensor->device;
    }
    return arena_printf(arena, "%s/%s/", chip, name);
}

static bool add_event(const struct lookup *lookup, const struct sensor *sensor, const char *name)
{
    struct arena *arena = lookup->resolver->arena;
    struct event event = *lookup->blank;
    event.source = SOURCE_SENSOR;
    event.sensor = sensor;
    event.id = arena_printf(arena, "%s/%s", sensor->device, sensor->channel);
    event.unit = sensor->unit;
    event.scale = sensor->scale;
    if (name)
        event.name = event.stem = name;
    if (!encode_fixed(lookup, &event, PMU_SOFTWARE, (struct attr){.type = PERF_TYPE_MAX}))
        return false;
    vec_push(arena, lookup->events, event);
    return true;
}

static bool add_events(const struct lookup *lookup, const char *chip, const char *name)
{
    struct arena *arena = lookup->resolver->arena;
    const sensor_vec all = hwmon_sensors(lookup->resolver->machine);
    VEC(const struct sensor *) found = {0};
    vec_each (sensor, &all)
        if (is_on_chip(sensor, chip) && is_named(sensor, name))
            vec_push(arena, &found, sensor);
    vec_each (sensor, &found)
        if (!add_event(lookup, *sensor, found.count > 1 ? full_name(arena, &all, *sensor) : NULL))
            return false;
    return true;
}

bool sensors_resolve(const struct lookup *lookup)
{
    const struct event_syntax *syntax = lookup->syntax;
    if (hwmon_could_name_sensor(syntax->name))
        return add_events(lookup, "hwmon", syntax->name);
    if (!syntax->has_terms || strncasecmp(syntax->name, "hwmon", strlen("hwmon")) != 0)
        return true;
    struct event_syntax rest;
    struct lookup on_chip = *lookup;
    on_chip.syntax = &rest;
    const size_t before = lookup->events->count;
    const char *name = syntax_take_bare_term(lookup->resolver->arena, syntax, &rest);
    if (!add_events(&on_chip, syntax->name, name))
        return false;
    if (lookup->events->count > before)
        return true;
    error_set(lookup->error, "this machine has no sensor %.200s", syntax->stem);
    return remedy(lookup->error, "xstat --list hwmon shows those that it has");
}

void sensors_add_to_catalog(struct machine *machine, catalog *entries)
{
    struct arena *arena = machine->arena;
    const sensor_vec all = hwmon_sensors(machine);
    vec_each (sensor, &all)
        vec_push(arena, entries,
                 {.name = full_name(arena, &all, sensor),
                  .kind = "hwmon",
                  .pmu = sensor->chip,
                  .synonym = sensor->name,
                  .description = arena_printf(arena, "%s in %s, %s", sensor->quantity, sensor->unit,
                                              sensor->accumulates ? "used meanwhile" : "at the end")});
}
