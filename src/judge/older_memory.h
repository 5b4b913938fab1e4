// In older results peak_memory is the peak of the largest process, which is now called largest_process.
#pragma once

#include "judge/comparison.h"

// Where such a result meets a newer one, gives its row today's name, and moves the limits on a change in
// peak_memory to that name. The results and the limits themselves are left alone.
void older_memory_align(struct arena *arena, struct comparison *comparison);
