// Turns the language of intel/perfmon's main metric files into perf's. Intel's formulas are Python over short
// aliases, and its events carry suffixes such as ":c1" and ":SUP". What is not understood is left as it is,
// so that the metric ends up with no value, and never with a wrong one.
#pragma once

#include "base/arena.h"

#define PERFMON_LATENCY_SUFFIX ":retire_latency"

struct perfmon_alias {
    const char *name, *text;
    bool is_unknown; // it fails the test ">= 0", by which a formula falls back on a fixed latency
};

typedef VEC(struct perfmon_alias) perfmon_alias_vec;

// Each returns text in perf's language.
const char *perfmon_escape(struct arena *arena, const char *name);
const char *perfmon_event(struct arena *arena, const char *name);
const char *perfmon_constant(struct arena *arena, const char *name, bool in_tma);
const char *perfmon_rewrite(struct arena *arena, const char *formula, const perfmon_alias_vec *aliases);

// A formula for a percentage, as one for the fraction.
const char *perfmon_as_fraction(struct arena *arena, const char *formula);
