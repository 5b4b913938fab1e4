// Whether two results, or two rows of them, measured the same thing in the same way. Each answer is a
// sentence that names the obstacle, or NULL if there is none.
#pragma once

#include "result/result.h"

// Whether both did their whole job, and have the same name if both have one. comparable_sides includes this.
const char *comparable_jobs(struct arena *arena, const struct result *base, const struct result *other);
const char *comparable_sides(struct arena *arena, const struct result *base, const struct result *other);
const char *comparable_rows(struct arena *arena, const struct result *base, const struct row *base_row,
                            const struct result *other, const struct row *other_row);

// The traits of a figure that both rows hold. Those that were recorded come before those that were inferred.
struct traits comparable_traits(const struct row *base_row, const struct row *other_row);
