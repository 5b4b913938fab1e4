// Parameters make many jobs of one. Each `{NAME}` in a job's texts stands for one of that parameter's values,
// and a variant is one choice of them all.
#pragma once

#include "run/job.h"

enum { VARIANTS_MAX = 100000 };

struct parameter {
    const char *name;
    string_vec values;
};

typedef VEC(struct parameter) parameter_vec;

// Refuses a name that is taken or could not stand in braces, and an empty list.
bool parameters_add(struct arena *arena, parameter_vec *parameters, struct parameter parameter,
                    struct error *error);

// More than VARIANTS_MAX is given as one more than that.
size_t parameters_variants(const parameter_vec *parameters);

// Whether the parameter changes what the job does, and not only its name.
bool parameter_is_used(const struct parameter *parameter, const struct job *job, const string_vec *options);

// The last parameter changes fastest. NULL stays NULL.
const char *parameters_fill(struct arena *arena, const parameter_vec *parameters, size_t variant,
                            const char *text);
string_vec parameters_fill_all(struct arena *arena, const parameter_vec *parameters, size_t variant,
                               const string_vec *texts);

// A name that leaves a parameter out gets ` NAME=VALUE` added.
struct job parameters_fill_job(struct arena *arena, const parameter_vec *parameters, size_t variant,
                               const struct job *job);
