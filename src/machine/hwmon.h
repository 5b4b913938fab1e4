// The sensors under /sys/class/hwmon, by the names that perf gives them. A chip is hwmon3 or hwmon_coretemp,
// and a sensor on it is temp1 or, after its label, temp_package_id_0.
#pragma once

#include "machine/machine.h"

struct sensor {
    const char *device;  // hwmon3
    const char *chip;    // hwmon_coretemp
    const char *channel; // temp1
    const char *name;    // after its label; the channel if it has none
    const char *path;    // of its files, less the "_input"
    const char *quantity, *unit;
    double scale;
    bool accumulates; // as energy does; the others are levels
};

typedef VEC(struct sensor) sensor_vec;

// Whether a name starts as a sensor's does. It reads no file.
bool hwmon_could_name_sensor(const char *name);

sensor_vec hwmon_sensors(struct machine *machine);

// False, with errno, if the sensor gives no number or reports a fault.
bool hwmon_read(const struct sensor *sensor, int64_t *value);
