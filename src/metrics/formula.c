#include "metrics/formula.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/real.h"
#include "base/text.h"

struct parser {
    struct arena *arena;
    const char *text;
    size_t at, depth;
    formula *nodes;
    struct error *error;
};

static const struct {
    char symbol[3];
    unsigned precedence;
    enum operation operation;
} binary_operators[] = {
    {"|", 1, OP_OR},        {"^", 2, OP_XOR},      {"&", 3, OP_AND},     {"<=", 4, OP_AT_MOST},
    {">=", 4, OP_AT_LEAST}, {"<", 4, OP_LESS},     {">", 4, OP_GREATER}, {"+", 5, OP_ADD},
    {"-", 5, OP_SUBTRACT},  {"*", 6, OP_MULTIPLY}, {"/", 6, OP_DIVIDE},  {"%", 6, OP_REMAINDER},
};

static const struct {
    const char *name;
    enum operation operation;
} functions[] = {
    {"min", OP_MIN},
    {"max", OP_MAX},
    {"d_ratio", OP_RATIO_OR_ZERO},
    {"source_count", OP_SOURCE_COUNT},
    {"has_event", OP_HAS_EVENT},
    {"strcmp_cpuid_str", OP_IS_CPU},
};

static bool parse_expression(struct parser *parser);

static char peek(struct parser *parser)
{
    while (isspace((unsigned char)parser->text[parser->at]))
        parser->at++;
    return parser->text[parser->at];
}

static bool accept(struct parser *parser, char symbol)
{
    const bool found = peek(parser) == symbol;
    parser->at += found;
    return found;
}

static bool expected(struct parser *parser, const char *what)
{
    peek(parser);
    error_set(parser->error, "expected %s", what);
    return point_at(parser->error, parser->text, parser->at);
}

static size_t last_node(const struct parser *parser)
{
    return parser->nodes->count - 1;
}

static void emit(struct parser *parser, struct node node)
{
    vec_push(parser->arena, parser->nodes, node);
}

static bool expect(struct parser *parser, char symbol, const char *what)
{
    if (!accept(parser, symbol))
        return expected(parser, what);
    return true;
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    for (;; length++) {
        if (text[length] == '\\' && text[length + 1])
            length++;
        else if (!text[length] || !(isalnum((unsigned char)text[length]) || strchr("_.:@?", text[length])))
            return length;
    }
}

// A backslash keeps the next character, and a bare "@" stands for "/".
static const char *take_name(struct parser *parser)
{
    peek(parser);
    const size_t end = parser->at + name_length(parser->text + parser->at);
    char *name = arena_alloc(parser->arena, end - parser->at + 1, 1);
    for (char *out = name; parser->at < end; parser->at++) {
        char c = parser->text[parser->at];
        if (c == '\\')
            c = parser->text[++parser->at];
        else if (c == '@')
            c = '/';
        *out++ = c;
    }
    return name;
}

static bool accept_word(struct parser *parser, const char *word)
{
    peek(parser);
    const char *text = parser->text + parser->at;
    const bool found = text_starts_with(text, word) && name_length(text) == strlen(word);
    parser->at += found ? strlen(word) : 0;
    return found;
}

static bool parse_call(struct parser *parser, struct node call)
{
    if (node_arity(&call) == 0) {
        call.name = take_name(parser);
        if (!*call.name)
            return expected(parser, "a name");
    } else {
        if (!parse_expression(parser))
            return false;
        if (!expect(parser, ',', "',' and a second argument"))
            return false;
        call.arguments[0] = last_node(parser);
        if (!parse_expression(parser))
            return false;
        call.arguments[1] = last_node(parser);
    }
    if (!expect(parser, ')', "')'"))
        return false;
    emit(parser, call);
    return true;
}

static bool parse_name(struct parser *parser)
{
    const size_t at = parser->at;
    const enum operation operation = accept(parser, '#') ? OP_CONSTANT : OP_NAME;
    const char *name = take_name(parser);
    if (!*name)
        return expected(parser, "a number, a name or '('");
    if (text_equal(name, "NaN")) {
        emit(parser, (struct node){.operation = OP_NUMBER, .number = NAN});
        return true;
    }
    if (!accept(parser, '(')) {
        emit(parser, (struct node){.operation = operation, .name = name, .at = at});
        return true;
    }
    for (size_t i = 0; i < LENGTH(functions); i++)
        if (text_equal(name, functions[i].name))
            return parse_call(parser, (struct node){.operation = functions[i].operation, .at = at});
    error_set(parser->error, "unknown function '%.100s'", name);
    error_set_remedy(parser->error,
                     "there are min, max, d_ratio, source_count, has_event and strcmp_cpuid_str");
    return point_at(parser->error, parser->text, at);
}

static bool parse_primary(struct parser *parser)
{
    if (accept(parser, '(')) {
        if (!parse_expression(parser))
            return false;
        return expect(parser, ')', "')'");
    }
    const char *start = parser->text + parser->at;
    char *end = NULL;
    const double number = strtod(start, &end);
    if (!(isdigit((unsigned char)*start) || *start == '.') || end == start || name_length(end))
        return parse_name(parser);
    parser->at += (size_t)(end - start);
    emit(parser, (struct node){.operation = OP_NUMBER, .number = number});
    return true;
}

static bool parse_signed(struct parser *parser)
{
    bool negative = false;
    while (accept(parser, '-'))
        negative = !negative;
    if (!parse_primary(parser))
        return false;
    if (negative)
        emit(parser, (struct node){.operation = OP_NEGATE, .arguments = {last_node(parser)}});
    return true;
}

static bool is_at(struct parser *parser, const char *symbol)
{
    return peek(parser) == symbol[0] && (!symbol[1] || parser->text[parser->at + 1] == symbol[1]);
}

static bool parse_binary(struct parser *parser, unsigned lowest)
{
    if (!parse_signed(parser))
        return false;
    for (;;) {
        size_t i = 0;
        while (i < LENGTH(binary_operators) && !is_at(parser, binary_operators[i].symbol))
            i++;
        if (i == LENGTH(binary_operators) || binary_operators[i].precedence < lowest)
            return true;
        const size_t left = last_node(parser);
        parser->at += strlen(binary_operators[i].symbol);
        if (!parse_binary(parser, binary_operators[i].precedence + 1))
            return false;
        emit(parser, (struct node){.operation = binary_operators[i].operation,
                                   .arguments = {left, last_node(parser)}});
    }
}

static bool parse_conditional(struct parser *parser)
{
    struct node choice = {.operation = OP_IF, .arguments = {last_node(parser)}};
    if (!parse_binary(parser, 0))
        return false;
    if (!accept_word(parser, "else"))
        return expected(parser, "'else'");
    choice.arguments[1] = last_node(parser);
    if (!parse_expression(parser))
        return false;
    choice.arguments[2] = last_node(parser);
    emit(parser, choice);
    return true;
}

static bool parse_expression(struct parser *parser)
{
    if (++parser->depth > FORMULA_MAX_DEPTH) {
        error_set(parser->error, "the formula nests deeper than the limit of %d", FORMULA_MAX_DEPTH);
        return point_at(parser->error, parser->text, parser->at);
    }
    bool valid = parse_binary(parser, 0);
    if (valid && accept_word(parser, "if"))
        valid = parse_conditional(parser);
    parser->depth--;
    return valid;
}

bool formula_parse(struct arena *arena, const char *text, formula *nodes, struct error *error)
{
    struct parser parser = {.arena = arena, .text = text, .nodes = nodes, .error = error};
    *nodes = (formula){0};
    if (strnlen(text, FORMULA_MAX_LENGTH + 1) > FORMULA_MAX_LENGTH)
        return fail(error, "the formula is longer than the limit of %d characters", FORMULA_MAX_LENGTH);
    if (!parse_expression(&parser))
        return false;
    if (peek(&parser))
        return expected(&parser, "an operator");
    return true;
}

bool node_is_machine_fact(const struct node *node)
{
    return node->operation == OP_CONSTANT || node->operation == OP_SOURCE_COUNT ||
           node->operation == OP_HAS_EVENT || node->operation == OP_IS_CPU;
}

size_t node_arity(const struct node *node)
{
    if (node_is_machine_fact(node))
        return 0;
    switch (node->operation) {
    case OP_NUMBER:
    case OP_OPERAND:
    case OP_NAME:
        return 0;
    case OP_NEGATE:
        return 1;
    case OP_IF:
        return 3;
    default:
        return 2;
    }
}

static double apply(enum operation operation, double a, double b)
{
    switch (operation) {
    case OP_OR:
        return a != 0 || b != 0;
    case OP_XOR:
        return (a != 0) != (b != 0);
    case OP_AND:
        return a != 0 && b != 0;
    case OP_LESS:
        return a < b;
    case OP_GREATER:
        return a > b;
    case OP_AT_MOST:
        return a <= b;
    case OP_AT_LEAST:
        return a >= b;
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    case OP_REMAINDER:
        return MATH(fmod)(real_whole_part(a), real_whole_part(b));
    case OP_MIN:
        return a < b ? a : b;
    case OP_MAX:
        return a > b ? a : b;
    case OP_RATIO_OR_ZERO:
        return b != 0 ? a / b : 0;
    default:
        return a / b;
    }
}

static double evaluate(const struct node *node, const double *values, const double *operands)
{
    if (node->operation == OP_NUMBER)
        return node->number;
    if (node->operation == OP_OPERAND)
        return operands[node->arguments[0]];
    if (node_arity(node) == 0) // a name that is not linked yet
        return NAN;
    const double a = values[node->arguments[0]];
    if (node->operation == OP_NEGATE)
        return 0 - a;
    const double b = values[node->arguments[1]];
    if (isnan(b))
        return NAN;
    if (node->operation == OP_IF)
        return b != 0 ? a : values[node->arguments[2]];
    return isnan(a) ? NAN : apply(node->operation, a, b);
}

double node_evaluate(const struct node *node, const double *values, const double *operands)
{
    const double value = evaluate(node, values, operands);
    return isfinite(value) ? value : NAN;
}
