// The first line is the metric m, and the second the metric n, which either may refer to.
#include <math.h>

#include "base/text.h"
#include "fuzz.h"
#include "metrics/program.h"

static struct metric_definition metrics[] = {{.name = "m"}, {.name = "n"}};

static const struct metric_definition *find_metric(const struct link_scope *scope, const char *name)
{
    (void)scope;
    return text_equal(name, "m") ? &metrics[0] : text_equal(name, "n") ? &metrics[1] : NULL;
}

static bool find_constant(const struct link_scope *scope, const struct node *node, double *value,
                          struct error *error)
{
    (void)scope;
    *value = node->name[0] % 2;
    return node->name[0] != 'x' || fail(error, "unknown");
}

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    const string_vec lines = text_split(arena, text, "\n");
    metrics[0].formula = lines.items[0];
    metrics[0].threshold = metrics[1].formula = *vec_last(&lines);
    struct program program;
    if (!program_link(arena, metrics, true, &(struct link_scope){find_metric, find_constant}, &program,
                      error))
        return;
    double *operands = arena_array(arena, double, program.operands.count);
    for (size_t i = 0; i < program.operands.count; i++)
        operands[i] = (double)((size + i) % 3);
    if (isinf(program_run(arena, &program, operands)[program.value]))
        abort();
}
