// Tells whether two paths lead to one file under an overlay, which gives it a device number for each mount.
#pragma once

#include <stdbool.h>

// Whether both are served by the same memory. Only root can tell; for others it is false.
bool page_cache_is_shared(const char *a, const char *b);
