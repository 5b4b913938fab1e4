// Remarks for the user that do not stop the run. They keep the order in which they were added, and a repeated
// one is dropped. Set `arena` before adding any.
#pragma once

#include "base/map.h"

struct notes {
    struct arena *arena;
    string_vec lines;
    struct map seen;
};

void notes_add(struct notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
