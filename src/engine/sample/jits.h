// Samples in code that was generated at run time. They are kept by process and address until the process
// ends, and then summed by the names in its perf map, so that memory does not grow with the number of
// processes.
#pragma once

#include "engine/attribution.h"
#include "engine/sample/jit_map.h"
#include "engine/sample/records.h"

#define JIT_FILE "[jit]"
#define JIT_SNAPSHOT_FILE "[jit snapshot]" // named by a map of one moment, which cannot show reuse

enum jit_runtime { RUNTIME_OTHER, RUNTIME_NODE, RUNTIME_JAVA };

// Set the arena and leave the rest zero.
struct jits {
    struct arena *arena;
    VEC(struct jit) running;
    hit_vec hits; // of those that have ended; `file` is 1 for a snapshot, else 0
    struct map by_name[2];
    uint64_t most_unnamed; // samples of one process
    char advice[256];      // for that process
};

// Whether a mapping of that name holds no file's code.
bool jits_own_mapping(const char *path);

// The runtime that a mapping shows its process to be.
enum jit_runtime jits_runtime_of(const char *path);

bool jits_has(const struct jits *jits, pid_t pid);
void jits_begin(struct jits *jits, pid_t pid, int64_t time_ns, struct jit_map map, enum jit_runtime runtime);
void jits_add(struct jits *jits, const struct record *sample);

// The id now stands for another process or program.
void jits_replace(struct jits *jits, pid_t pid, int64_t time_ns);

// Call after each drain of the rings.
void jits_tidy(struct jits *jits);
void jits_end_all(struct jits *jits);

// Says what the profile's rows of generated code need.
void jits_note(const struct jits *jits, const struct profile *profile, struct notes *notes);
