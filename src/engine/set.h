// A benchmark's engines with their states, driven as one. Each function here calls the operation of the same
// name (see engine.h) on every engine that has it, and stops at the first failure.
#pragma once

#include "engine/engine.h"

enum { ENGINES_MAX = 6 }; // a lead and its helpers

// A zeroed set has no engines, and does nothing.
struct engine_set {
    struct engine_instance {
        const struct engine *engine;
        void *state;
    } items[ENGINES_MAX];
    size_t count;
    size_t prepared; // how many have seen `prepare` in this pass
};

struct engine_set engines_new(struct arena *arena, const engine_vec *engines);
bool engines_attach(struct engine_set *set, const struct setup *setup, int_vec *threads, struct error *error);
bool engines_prepare(struct engine_set *set, struct launch *launch, struct error *error);
bool engines_spawned(struct engine_set *set, pid_t held, struct error *error);
bool engines_begin(struct engine_set *set, int64_t now_ns, struct error *error);

// These two take one engine's place in the set. The fd is negative if there is none.
int engines_fd(const struct engine_set *set, size_t index);
void engines_drain(struct engine_set *set, size_t index);

// The earliest time at which an engine is to be woken, or 0; and waking those whose time has come.
int64_t engines_wake_at(const struct engine_set *set);
void engines_wake(struct engine_set *set, int64_t now_ns);

// A wait_handler, whose context is the set.
bool engines_child_changed(void *context, pid_t pid, int status);
bool engines_are_suspended(const struct engine_set *set); // any of them
void engines_drop_cgroup(struct engine_set *set, const char *cgroup);
bool engines_collect(struct engine_set *set, int64_t now_ns, bool keep, struct error *error);
bool engines_take(struct engine_set *set, struct arena *arena, bool whole_run,
                  struct measurement *measurement, struct error *error);
void engines_finish(struct engine_set *set);
void engines_release(struct engine_set *set);

// One in which nothing has been counted yet.
struct measurement measurement_new(struct arena *arena, const struct plan *plan);
