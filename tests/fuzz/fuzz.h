// Each target defines `fuzz`, which gets the input with a NUL after it, and an arena that is freed
// afterwards.
#pragma once

#include "base/error.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct arena arena = {0};
    struct error error = {0};
    fuzz(&arena, arena_strndup(&arena, (const char *)bytes, size), size, &error);
    if (error.excerpt[0] && error.caret >= sizeof error.excerpt)
        abort();
    arena_free(&arena);
    return 0;
}
