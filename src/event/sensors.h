// Sensors as events: temp1, temp_core_0, hwmon_coretemp/temp1/ or hwmon3/temp1/. Temperatures do not add up,
// so a name that several chips have stands for one event on each.
#pragma once

#include "event/catalog.h"
#include "event/lookup.h"

// Appends no event, and succeeds, if the name is no sensor's.
bool sensors_resolve(const struct lookup *lookup);

void sensors_add_to_catalog(struct machine *machine, catalog *entries);
