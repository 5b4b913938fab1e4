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

// Whether the event is counted outside the window too.
static inline bool translation_counts_whole(const struct setup *setup, size_t event)
{
    return setup->within == NO_INDEX || setup->within == event;
}
