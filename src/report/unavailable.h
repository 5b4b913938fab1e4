// An event that is unsupported or denied says so in every scope and every interval. A person needs to read
// that once.
#pragma once

#include "result/result.h"

// The rows without those repeats. With `was_said`, an earlier interval has had the one row.
row_vec unavailable_once(struct arena *arena, const row_vec *rows, bool was_said);
