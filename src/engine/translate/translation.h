// The builtin engine's state for one benchmark.
#pragma once

#include "engine/setup.h"
#include "engine/translate/image.h"
#include "engine/translate/site_list.h"

struct translation {
    const char *decoder; // NULL before the first run
    struct orders orders;
    struct site_list sites;
    size_t *totals; // by event: which total holds its count, or NO_INDEX
    const struct launch *launch;
    int image_fd;
};
