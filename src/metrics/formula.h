// perf's expression language: its parser, and the one evaluator of every metric. A parsed formula still holds
// names; metrics/program.h links them to events, constants and other metrics.
#pragma once

#include "base/error.h"

enum { FORMULA_MAX_LENGTH = 1 << 20, FORMULA_MAX_DEPTH = 100 };

enum operation {
    OP_NUMBER,
    OP_OPERAND, // only in a linked program
    // These have a name, which linking replaces.
    OP_NAME,
    OP_CONSTANT,
    OP_SOURCE_COUNT,
    OP_HAS_EVENT,
    OP_IS_CPU,
    // These have arguments.
    OP_NEGATE,
    OP_OR,
    OP_XOR,
    OP_AND,
    OP_LESS,
    OP_GREATER,
    OP_AT_MOST,
    OP_AT_LEAST,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_MIN,
    OP_MAX,
    OP_RATIO_OR_ZERO,
    OP_IF, // its arguments are: then, condition, else
};

struct node {
    enum operation operation;
    size_t arguments[3]; // earlier nodes; for OP_OPERAND, the operand
    double number;
    const char *name;
    size_t at; // where it stands in the text
};

// Arguments come before their users, so one pass evaluates it, however long it is. The last node is the
// whole.
typedef VEC(struct node) formula;

bool formula_parse(struct arena *arena, const char *text, formula *nodes, struct error *error);
// Whether the machine alone gives its value, so that linking can replace it by a number.
bool node_is_machine_fact(const struct node *node);
size_t node_arity(const struct node *node);

// A node's value from those of the earlier nodes. NAN stands for no value, and spreads.
double node_evaluate(const struct node *node, const double *values, const double *operands);
