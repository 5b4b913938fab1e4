#include "metrics/steps.h"

#include <math.h>

#include "base/number.h"
#include "base/text.h"

// Stored results hold these, so they never change.
static const char operation_names[][8] = {
    [OP_NEGATE] = "neg",    [OP_OR] = "or",        [OP_XOR] = "xor",      [OP_AND] = "and",
    [OP_LESS] = "lt",       [OP_GREATER] = "gt",   [OP_AT_MOST] = "le",   [OP_AT_LEAST] = "ge",
    [OP_ADD] = "add",       [OP_SUBTRACT] = "sub", [OP_MULTIPLY] = "mul", [OP_DIVIDE] = "div",
    [OP_REMAINDER] = "mod", [OP_MIN] = "min",      [OP_MAX] = "max",      [OP_RATIO_OR_ZERO] = "d_ratio",
    [OP_IF] = "if",
};

#define NO_NUMBER "NaN"

static const char *word_of(struct arena *arena, const struct node *node)
{
    if (node->operation == OP_OPERAND)
        return arena_printf(arena, "$%zu", node->arguments[0]);
    if (node->operation == OP_NUMBER && isfinite(node->number))
        return arena_strdup(arena, number_lossless(node->number).text);
    if (!node_arity(node))
        return NO_NUMBER;
    const char *word = operation_names[node->operation];
    for (size_t i = 0; i < node_arity(node); i++)
        word = arena_printf(arena, "%s,%zu", word, node->arguments[i]);
    return word;
}

const char *steps_write(struct arena *arena, const struct program *program, double scale)
{
    struct arena scratch = {0};
    string_vec words = {0};
    for (size_t i = 0; i <= program->value; i++)
        vec_push(&scratch, &words, word_of(&scratch, &program->nodes.items[i]));
    if (scale != 1) {
        const struct node factor = {.operation = OP_NUMBER, .number = scale};
        const struct node product = {.operation = OP_MULTIPLY, .arguments = {program->value, words.count}};
        vec_push(&scratch, &words, word_of(&scratch, &factor));
        vec_push(&scratch, &words, word_of(&scratch, &product));
    }
    const char *text = text_join(arena, &words, " ", SIZE_MAX);
    arena_free(&scratch);
    return text;
}

static bool parse_index(const char *text, size_t limit, size_t *index)
{
    uint64_t number = 0;
    if (!text_to_u64(text, &number) || number >= limit)
        return false;
    *index = (size_t)number;
    return true;
}

static bool parse_operation(const string_vec *parts, size_t place, struct node *node)
{
    for (unsigned operation = OP_NEGATE; operation < LENGTH(operation_names); operation++)
        if (text_equal(parts->items[0], operation_names[operation]))
            node->operation = operation;
    if (parts->count != 1 + node_arity(node))
        return false;
    for (size_t i = 1; i < parts->count; i++)
        if (!parse_index(parts->items[i], place, &node->arguments[i - 1]))
            return false;
    return true;
}

static bool parse_word(struct arena *arena, const char *word, size_t place, size_t operands,
                       struct node *node)
{
    *node = (struct node){.operation = OP_NUMBER, .number = NAN};
    if (*word == '$') {
        node->operation = OP_OPERAND;
        return parse_index(word + 1, operands, &node->arguments[0]);
    }
    const string_vec parts = text_split(arena, word, ",");
    if (parts.count > 1)
        return parse_operation(&parts, place, node);
    return text_equal(word, NO_NUMBER) || text_to_double(word, &node->number);
}

bool steps_parse(struct arena *arena, const char *text, size_t operands, struct program *program)
{
    const string_vec words = text_split(arena, text, " ");
    *program = (struct program){
        .nodes = {arena_array(arena, struct node, words.count), words.count, words.count},
        .value = words.count - 1,
        .threshold = NO_INDEX,
    };
    for (size_t i = 0; i < words.count; i++)
        if (!parse_word(arena, words.items[i], i, operands, &program->nodes.items[i]))
            return false;
    return words.count > 0;
}
