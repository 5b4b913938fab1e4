#include "machine/hwmon.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

#define HWMON "/sys/class/hwmon"
#define INPUT "_input"

// The units are those of the kernel's Documentation/hwmon/sysfs-interface.rst.
static const struct sensor_type {
    char prefix[12], quantity[12], unit[4];
    double scale;
} types[] = {
    {"temp", "Temperature", "'C", 1e-3}, {"in", "Voltage", "V", 1e-3},        {"curr", "Current", "A", 1e-3},
    {"power", "Power", "W", 1e-6},       {"energy", "Energy", "J", 1e-6},     {"fan", "Fan speed", "rpm", 1},
    {"freq", "Frequency", "Hz", 1},      {"humidity", "Humidity", "%", 1e-3},
};

static const struct sensor_type *type_of(const char *name)
{
    for (size_t i = 0; i < LENGTH(types); i++) {
        const size_t length = strlen(types[i].prefix);
        if (strncasecmp(name, types[i].prefix, length) == 0 &&
            (name[length] == '_' || isdigit((unsigned char)name[length])))
            return &types[i];
    }
    return NULL;
}

bool hwmon_could_name_sensor(const char *name)
{
    return type_of(name) != NULL;
}

// "temp" and "Package id 0" give temp_package_id_0. Only what can stand in an event's name is kept.
static const char *name_after(struct arena *arena, const char *prefix, const char *label)
{
    char *name = text_lower(arena, arena_printf(arena, "%s_%s", prefix, label));
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(".-", *at))
            *at = '_';
    return name;
}

static struct sensor describe(struct arena *arena, struct sensor sensor, const struct sensor_type *type)
{
    const char *label = file_read_value(arena, arena_printf(arena, "%s_label", sensor.path));
    sensor.name = label && *label ? name_after(arena, type->prefix, label) : sensor.channel;
    sensor.quantity = type->quantity;
    sensor.unit = type->unit;
    sensor.scale = type->scale;
    sensor.accumulates = text_equal(type->prefix, "energy");
    return sensor;
}

static void add_sensors_of(struct machine *machine, const char *device, sensor_vec *sensors)
{
    struct arena *arena = machine->arena;
    const char *chip = machine_read(machine, HWMON "/%s/name", device);
    const string_vec files = machine_list(machine, HWMON "/%s", device);
    vec_each (file, &files) {
        const struct sensor_type *type = type_of(*file);
        if (!type || !text_equal(strchr(*file, '_'), INPUT))
            continue;
        const char *channel = arena_strndup(arena, *file, strlen(*file) - strlen(INPUT));
        const struct sensor sensor = {.device = device,
                                      .chip = chip ? name_after(arena, "hwmon", chip) : device,
                                      .channel = channel,
                                      .path = machine_path(machine, HWMON "/%s/%s", device, channel)};
        vec_push(arena, sensors, describe(arena, sensor, type));
    }
}

sensor_vec hwmon_sensors(struct machine *machine)
{
    sensor_vec sensors = {0};
    const string_vec devices = machine_list(machine, HWMON);
    vec_each (device, &devices)
        add_sensors_of(machine, *device, &sensors);
    return sensors;
}

static bool read_input(struct arena *scratch, const char *path, int64_t *value)
{
    const bool is_faulty = text_equal(file_read_value(scratch, arena_printf(scratch, "%s_fault", path)), "1");
    const char *text = file_read_value(scratch, arena_printf(scratch, "%s" INPUT, path));
    if (!text)
        return false;
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (is_faulty || end == text || *end)
        errno = is_faulty ? EIO : ENODATA;
    return errno == 0;
}

bool hwmon_read(const struct sensor *sensor, int64_t *value)
{
    struct arena scratch = {0};
    const bool is_read = read_input(&scratch, sensor->path, value);
    const int cause = errno;
    arena_free(&scratch);
    errno = cause;
    return is_read;
}
