// Remarks for the user, each said once.
#pragma once

#include "base/map.h"

struct notes {
    struct arena *arena;
    string_vec lines;
    struct map seen;
};

void notes_add(struct notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
