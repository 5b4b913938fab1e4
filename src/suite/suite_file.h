// A suite's file: the benchmarks of a project, and how to build it. docs/suites.md describes it. Options stay
// words here; what they mean is for the command line's parser to say.
#pragma once

#include "run/job.h"

struct suite_options {
    string_vec words;
    size_t line;
};

struct suite_benchmark {
    struct job job; // its name is unique, and its folder relative to the file's
    struct suite_options options;
    size_t line;
};

struct suite_file {
    const char *build; // or NULL
    struct suite_options options;
    VEC(struct suite_benchmark) benchmarks; // with their parameters filled in; at least one
};

// Each error starts with `name` and a line.
bool suite_file_parse(struct arena *arena, const char *name, const char *bytes, size_t size,
                      struct suite_file *suite, struct error *error);
bool suite_file_load(struct arena *arena, const char *path, struct suite_file *suite, struct error *error);
