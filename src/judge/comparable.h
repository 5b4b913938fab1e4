// Whether two results measured the same thing in the same way. Each answer is the obstacle, or NULL for none.
#pragma once

#include "result/result.h"

const char *comparable_sides(struct arena *arena, const struct result *base, const struct result *other);
const char *comparable_rows(struct arena *arena, const struct result *base, const struct row *base_row,
                            const struct result *other, const struct row *other_row);

enum preference { PREFER_LOWER, PREFER_HIGHER, PREFER_NEITHER };

enum preference comparable_preference(const struct row *row);
