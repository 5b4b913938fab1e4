#include "base/cpuset.h"
#include "fuzz.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    cpuset set, again;
    (void)size;
    if (cpuset_parse(arena, text, &set, error) &&
        (!cpuset_parse(arena, cpuset_format(arena, &set), &again, error) || again.count != set.count))
        abort();
}
