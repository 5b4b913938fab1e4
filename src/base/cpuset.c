#include "base/cpuset.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

int int_compare(const void *a, const void *b)
{
    return ORDER(*(const int *)a, *(const int *)b);
}

static bool parse_cpu(const char *text, const char **at, int *cpu, struct error *error)
{
    *at += strspn(*at, WHITESPACE);
    char *end = NULL;
    const unsigned long number = strtoul(*at, &end, 10);
    if (!isdigit((unsigned char)**at))
        error_set(error, "expected a CPU number, as in 0,2-3");
    else if (number >= CPUSET_MAX_CPUS)
        error_set(error, "CPU numbers stop at %d", CPUSET_MAX_CPUS - 1);
    else {
        *cpu = (int)number;
        *at = end + strspn(end, WHITESPACE);
        return true;
    }
    return point_at(error, text, (size_t)(*at - text));
}

static bool parse_range(const char *text, const char **at, bool *members, struct error *error)
{
    const size_t start = (size_t)(*at - text);
    int first = 0;
    if (!parse_cpu(text, at, &first, error))
        return false;
    int last = first;
    if (**at == '-') {
        ++*at;
        if (!parse_cpu(text, at, &last, error))
            return false;
    }
    if (last < first) {
        error_set(error, "the range of CPUs %d-%d runs backwards", first, last);
        return point_at(error, text, start);
    }
    memset(members + first, true, (size_t)(last - first) + 1);
    return true;
}

bool cpuset_parse(struct arena *arena, const char *text, cpuset *set, struct error *error)
{
    bool members[CPUSET_MAX_CPUS] = {false};
    *set = (cpuset){0};
    const char *at = text + strspn(text, WHITESPACE);
    for (bool more = *at; more; at += more) {
        if (!parse_range(text, &at, members, error))
            return false;
        more = *at == ',';
    }
    if (*at) {
        error_set(error, "expected ',' or '-' in the CPU list");
        return point_at(error, text, (size_t)(at - text));
    }
    for (int cpu = 0; cpu < CPUSET_MAX_CPUS; cpu++)
        if (members[cpu])
            vec_push(arena, set, cpu);
    return true;
}

char *cpuset_format(struct arena *arena, const cpuset *set)
{
    string_vec ranges = {0};
    for (size_t first = 0, last = 0; first < set->count; first = ++last) {
        while (last + 1 < set->count && set->items[last + 1] == set->items[last] + 1)
            last++;
        vec_push(arena, &ranges,
                 first == last ? arena_printf(arena, "%d", set->items[first])
                               : arena_printf(arena, "%d-%d", set->items[first], set->items[last]));
    }
    return text_join(arena, &ranges, ",", SIZE_MAX);
}

bool ints_have(const int_vec *sorted, int wanted)
{
    return sorted->count && bsearch(&wanted, sorted->items, sorted->count, sizeof wanted, int_compare);
}

bool cpuset_has(const cpuset *set, int cpu)
{
    return ints_have(set, cpu);
}

cpuset cpuset_unite(struct arena *arena, const cpuset *a, const cpuset *b)
{
    cpuset either = {0};
    vec_each (cpu, a)
        vec_push(arena, &either, *cpu);
    vec_each (cpu, b)
        if (!cpuset_has(a, *cpu))
            vec_push(arena, &either, *cpu);
    vec_sort(&either, int_compare);
    return either;
}

cpuset cpuset_intersect(struct arena *arena, const cpuset *a, const cpuset *b)
{
    cpuset common = {0};
    vec_each (cpu, a)
        if (cpuset_has(b, *cpu))
            vec_push(arena, &common, *cpu);
    return common;
}
