// A formula made ready to run. Linking inlines other metrics, replaces constants by numbers and drops the
// branches that they rule out, so that only the events that are needed remain, as operands.
#pragma once

#include "arch/metric_definition.h"
#include "metrics/formula.h"

enum { METRIC_MAX_NESTING = 64 };

struct program {
    formula nodes;
    string_vec operands; // event names; the first `value_operands` serve the value, the rest its threshold
    size_t value_operands;
    size_t value, threshold; // nodes; the threshold may be NO_INDEX
    bool has_machine_size;   // one of its numbers tells how much one machine has, as #num_cpus does
};

// What names mean. Without one, every name is an event and there are no constants.
struct link_scope {
    const struct metric_definition *(*find_metric)(const struct link_scope *scope, const char *name);
    bool (*constant)(const struct link_scope *scope, const struct node *node, double *value,
                     struct error *error);
};

bool program_link(struct arena *arena, const struct metric_definition *definition, bool with_threshold,
                  const struct link_scope *scope, struct program *program, struct error *error);

// Every node's value.
const double *program_run(struct arena *arena, const struct program *program, const double *operands);
