// A PMU's format fields and aliases.
#include "event/syntax.h"
#include "fuzz.h"
#include "machine/format.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    struct format format;
    uint64_t config[CONFIG_WORDS] = {0};
    term_vec terms;
    syntax_parse_terms(arena, text, &terms, error);
    if (!format_parse(text, &format))
        return;
    format_store(format, size & format_max(format), config);
    if (format_load(format, config) != (size & format_max(format)))
        abort();
}
