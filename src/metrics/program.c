#include "metrics/program.h"

#include <math.h>
#include <string.h>

#include "base/map.h"
#include "base/text.h"

struct linker {
    struct arena *arena;
    const struct link_scope *scope;
    struct program *program;
    struct error *error;
    struct map linked; // a name, to the node that holds its value; so nothing is inlined twice
    string_vec open;   // the metrics being inlined, outermost first
};

static bool link_metric(struct linker *linker, const struct metric_definition *definition, size_t *root);

static size_t emit(struct linker *linker, struct node node)
{
    node.name = NULL;
    vec_push(linker->arena, &linker->program->nodes, node);
    return linker->program->nodes.count - 1;
}

static bool link_name(struct linker *linker, const char *name, size_t *root)
{
    *root = map_find_string(&linker->linked, name);
    if (*root != NO_INDEX)
        return true;
    const struct metric_definition *metric =
        linker->scope ? linker->scope->find_metric(linker->scope, name) : NULL;
    if (metric)
        return link_metric(linker, metric, root);
    *root =
        emit(linker, (struct node){.operation = OP_OPERAND, .arguments = {linker->program->operands.count}});
    vec_push(linker->arena, &linker->program->operands, arena_strdup(linker->arena, name));
    map_intern_string(linker->arena, &linker->linked, name, *root);
    return true;
}

static bool is_machine_size(const struct node *node)
{
    if (node->operation != OP_CONSTANT)
        return node->operation == OP_SOURCE_COUNT;
    return strncasecmp(node->name, "num_", strlen("num_")) == 0 ||
           strcasecmp(node->name, "system_tsc_freq") == 0;
}

// The value of each node that needs no event; NAN for the others.
static bool fold_constants(struct linker *linker, const char *text, formula *nodes, double *values)
{
    for (size_t i = 0; i < nodes->count; i++) {
        struct node *node = &nodes->items[i];
        if (node_is_machine_fact(node) && linker->scope) {
            if (!linker->scope->constant(linker->scope, node, &node->number, linker->error))
                return point_at(linker->error, text, node->at);
            linker->program->has_machine_size |= is_machine_size(node);
            node->operation = OP_NUMBER;
        }
        values[i] = node_evaluate(node, values, NULL);
    }
    return true;
}

// The branch that an `if` takes, when its condition is constant; else NO_INDEX.
static size_t chosen_branch(const struct node *node, const double *values)
{
    if (node->operation != OP_IF || isnan(values[node->arguments[1]]))
        return NO_INDEX;
    return node->arguments[values[node->arguments[1]] != 0 ? 0 : 2];
}

// Events in a branch that is ruled out must not be opened.
static const bool *find_needed(struct arena *arena, const formula *nodes, const double *values)
{
    bool *needed = arena_array(arena, bool, nodes->count);
    needed[nodes->count - 1] = true;
    for (size_t i = nodes->count; i--;) {
        const struct node *node = &nodes->items[i];
        const size_t branch = chosen_branch(node, values);
        for (size_t k = 0; needed[i] && k < node_arity(node); k++)
            needed[node->arguments[k]] = branch == NO_INDEX || branch == node->arguments[k];
    }
    return needed;
}

static bool link_text(struct linker *linker, struct arena *scratch, const char *name, const char *text,
                      size_t *root)
{
    formula nodes;
    if (!formula_parse(scratch, text, &nodes, linker->error))
        return within_context(linker->error, "the metric %s", name);
    double *values = arena_array(scratch, double, nodes.count);
    if (!fold_constants(linker, text, &nodes, values))
        return within_context(linker->error, "the metric %s", name);
    const bool *needed = find_needed(scratch, &nodes, values);
    size_t *moved = arena_array(scratch, size_t, nodes.count);
    for (size_t i = 0; i < nodes.count; i++) {
        if (!needed[i])
            continue;
        struct node node = nodes.items[i];
        const size_t branch = chosen_branch(&node, values);
        for (size_t k = 0; k < node_arity(&node); k++)
            node.arguments[k] = moved[node.arguments[k]];
        if (branch != NO_INDEX)
            moved[i] = moved[branch];
        else if (node.operation != OP_NAME)
            moved[i] = emit(linker, node);
        else if (!link_name(linker, node.name, &moved[i]))
            return false;
    }
    *root = moved[nodes.count - 1];
    return true;
}

// Intel's formulas have thousands of nodes, and fresh pages for them would cost more than the parsing.
static bool link_formula(struct linker *linker, const char *name, const char *text, size_t *root)
{
    struct arena scratch = {0};
    const bool valid = link_text(linker, &scratch, name, text, root);
    arena_free(&scratch);
    return valid;
}

static bool link_metric(struct linker *linker, const struct metric_definition *definition, size_t *root)
{
    bool is_open = false;
    vec_each (name, &linker->open)
        is_open |= text_equal(*name, definition->name);
    vec_push(linker->arena, &linker->open, definition->name);
    if (is_open)
        return fail(linker->error, "metrics refer to each other in a cycle: %s",
                    text_join(linker->arena, &linker->open, " -> ", 12));
    if (linker->open.count > METRIC_MAX_NESTING)
        return fail(linker->error, "the metric %s nests other metrics deeper than the limit of %d",
                    linker->open.items[0], METRIC_MAX_NESTING);
    if (!link_formula(linker, definition->name, definition->formula, root))
        return false;
    linker->open.count--;
    map_intern_string(linker->arena, &linker->linked, definition->name, *root);
    return true;
}

bool program_link(struct arena *arena, const struct metric_definition *definition, bool with_threshold,
                  const struct link_scope *scope, struct program *program, struct error *error)
{
    struct linker linker = {.arena = arena, .scope = scope, .program = program, .error = error};
    *program = (struct program){.threshold = NO_INDEX};
    if (!link_metric(&linker, definition, &program->value))
        return false;
    program->value_operands = program->operands.count;
    if (!with_threshold || !definition->threshold)
        return true;
    return link_formula(&linker, definition->name, definition->threshold, &program->threshold);
}

const double *program_run(struct arena *arena, const struct program *program, const double *operands)
{
    double *values = arena_array(arena, double, program->nodes.count);
    for (size_t i = 0; i < program->nodes.count; i++)
        values[i] = node_evaluate(&program->nodes.items[i], values, operands);
    return values;
}
