// Sets of CPU numbers. A set is a vector of ints, ascending and without repeats; look-ups rely on that order.
#pragma once

#include "base/error.h"

enum { CPUSET_MAX_CPUS = 8192 }; // the largest NR_CPUS of any architecture

typedef int_vec cpuset;

// Parses the kernel's list form, "0,2-3". Empty text is the empty set.
bool cpuset_parse(struct arena *arena, const char *text, cpuset *set, struct error *error);
char *cpuset_format(struct arena *arena, const cpuset *set);
bool cpuset_has(const cpuset *set, int cpu);
cpuset cpuset_unite(struct arena *arena, const cpuset *a, const cpuset *b);
cpuset cpuset_intersect(struct arena *arena, const cpuset *a, const cpuset *b);

// Orders ints, for qsort and bsearch.
int int_compare(const void *a, const void *b);
bool ints_have(const int_vec *sorted, int wanted);
