#include "perf/readings.h"

void readings_set_single(struct arena *arena, struct counter_readings *readings, uint64_t value,
                         uint64_t run_time)
{
    static const struct place nowhere = {OWN_TASK, ANY_CPU};
    readings->count = 1;
    readings->places = &nowhere;
    readings->values = arena_new(arena, struct reading);
    *readings->values = (struct reading){value, run_time, run_time};
}

void readings_add_up(const struct counter_readings *readings, struct reading *sum)
{
    for (size_t place = 0; place < readings->count; place++) {
        sum->value += readings->values[place].value;
        sum->enabled += readings->values[place].enabled;
        sum->running += readings->values[place].running;
    }
}
