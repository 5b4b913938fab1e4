#include "base/error.h"

#include <stdio.h>
#include <string.h>

void error_set(struct error *error, const char *format, ...)
{
    error->status = EXIT_XSTAT_FAILED;
    error->remedy[0] = error->excerpt[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->cause, sizeof error->cause, format, arguments);
    va_end(arguments);
}

void error_set_remedy(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->remedy, sizeof error->remedy, format, arguments);
    va_end(arguments);
}

void error_set_place(struct error *error, const char *input, size_t offset)
{
    enum { BEFORE = 40, WIDTH = 70 };
    const size_t start = offset > BEFORE ? offset - BEFORE : 0;
    const char *lead = start ? "..." : "";
    const char *tail = strnlen(input + start, WIDTH + 1) > WIDTH ? "..." : "";
    snprintf(error->excerpt, sizeof error->excerpt, "%s%.*s%s", lead, WIDTH, input + start, tail);
    error->caret = strlen(lead) + offset - start;
}

void error_add_prefix(struct error *error, const char *format, ...)
{
    char cause[sizeof error->cause];
    memcpy(cause, error->cause, sizeof cause);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->cause, sizeof error->cause / 2, format, arguments);
    va_end(arguments);
    const size_t used = strlen(error->cause);
    snprintf(error->cause + used, sizeof error->cause - used, ": %s", cause);
}

const char *error_text(struct arena *arena, const struct error *error)
{
    return arena_printf(arena, "%s%s%s", error->cause, error->remedy[0] ? "\n" : "", error->remedy);
}
