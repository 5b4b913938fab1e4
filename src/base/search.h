// Binary search, for where bsearch falls short: the place of a key that may be absent. It needs no C library.
#pragma once

#include <stddef.h>

// How many of `count` items satisfy `is_before`, an expression in `index`. Those must all come first.
#define COUNT_BEFORE(index, count, is_before)                                                                \
    ({                                                                                                       \
        size_t low_ = 0;                                                                                     \
        for (size_t high_ = (count); low_ < high_;) {                                                        \
            const size_t index = low_ + (high_ - low_) / 2;                                                  \
            if (is_before)                                                                                   \
                low_ = index + 1;                                                                            \
            else                                                                                             \
                high_ = index;                                                                               \
        }                                                                                                    \
        low_;                                                                                                \
    })
