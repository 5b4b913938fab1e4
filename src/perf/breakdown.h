// A breakdown divides the counts of a run or an interval among processes, or among threads. Every engine that
// can gives it in this form, beside its readings of the whole. The shares and the rest add up to those.
#pragma once

#include "perf/readings.h"

enum task_division { TASKS_TOGETHER, TASKS_BY_PROCESS, TASKS_BY_THREAD };

// The name of a task whose own is not known.
#define NAMELESS_TASK "[unknown]"

// A counter that is divided, on one of its CPUs or on any.
struct column {
    size_t counter;
    int cpu;
};

typedef VEC(struct column) column_vec;

struct share {
    const char *name;
    pid_t id;
    bool is_unknown;       // it ran, but its counts cannot be told from others', and so are in the rest
    bool has_escaped;      // the kernel stopped counting it at an exec
    bool lacks_start;      // the first moments of some task of it are in the rest
    struct reading *cells; // by column
};

struct breakdown {
    column_vec columns;
    VEC(struct share) shares;
    struct reading *rest; // by column: what belongs to no share; NULL if nothing does
    bool may_lack_tasks;  // the kernel dropped records of births and names
};

// NO_INDEX if there is none.
size_t columns_find(const column_vec *columns, struct column column);

// Adds a share with zeros, and returns its index. The name is copied.
size_t breakdown_add(struct arena *arena, struct breakdown *breakdown, const char *name, pid_t id);
void breakdown_add_to_rest(struct arena *arena, struct breakdown *breakdown, const struct reading *cells);

bool breakdown_divides(const struct breakdown *breakdown, size_t counter);

// For an engine whose counts have no times. Each counter that has a value gets a column.
struct breakdown *breakdown_of_counts(struct arena *arena, const struct counter_readings *readings,
                                      size_t counter_count);

// Puts in the rest whatever of those readings no share has.
void breakdown_balance(struct arena *arena, struct breakdown *breakdown,
                       const struct counter_readings *readings);

void cells_add(struct reading *sum, const struct reading *cells, size_t count);
void cells_subtract(struct reading *sum, const struct reading *cells, size_t count); // stops at 0
bool cells_have_count(const struct reading *cells, size_t count);
