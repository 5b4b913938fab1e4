// Libraries that are loaded when first called, because most runs never need them and loading takes time.
#pragma once

#include <stdbool.h>

// For a library that xstat can do without. A LAZY call into one that cannot be loaded ends the process.
bool lazy_is_available(const char *library);
void *lazy_find(const char *library, const char *function);

// Stands for a function of the library's header: LAZY("libm.so.6", sqrt)(2).
#define LAZY(library, function)                                                                              \
    ({                                                                                                       \
        static __typeof__(function) *found_;                                                                 \
        found_ ? found_ : (found_ = (__typeof__(function) *)lazy_find(library, #function));                  \
    })
