// Finds the /tmp/perf-PID.map of a process, and decides whether to believe it. Anyone may put a file in /tmp,
// and nothing removes an earlier process's.
#pragma once

#include <stdio.h>

#include "engine/sample/roots.h"

// Times are on the monotonic clock.
struct jit_map {
    const char *root; // as in roots.h
    pid_t inner_pid;  // as the process knows itself
    uid_t owner;
    int64_t started_ns;
    int64_t replaced_ns; // when another process or program got its id; 0 if none has
};

// `started_ns` is 0 if the process's start was not seen. One that has ended is taken for a neighbour of
// xstat's, with the same user.
struct jit_map jit_map_of(struct roots *roots, pid_t pid, int64_t started_ns);

// NULL if it is not to be read. `refusal` then says why, or is NULL if there is no such file.
FILE *jit_map_open(const struct jit_map *map, const char **refusal);

// When the open file was made, or 0 if that is not known.
int64_t jit_map_born_ns(FILE *file);
uint64_t jit_map_size(const struct jit_map *map); // 0 if it is not to be read
