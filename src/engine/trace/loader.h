// What a stopped process has loaded, as /proc and its dynamic loader tell it. The loader calls an empty
// function, its hook, before and after each change to its list of libraries.
#pragma once

#include "base/map.h"
#include "machine/machine.h"
#include "machine/process.h"

// Offsets of symbols that have been looked up. It lasts for all runs, in the machine's arena.
struct offsets {
    struct machine *machine;
    struct map known;
};

// From where the file is loaded; 0 if it has no such symbol.
uint64_t offsets_find(struct offsets *offsets, const char *path, const char *linker_name);

struct loader {
    uint64_t hook;  // 0 if there is none, as in a static program
    uint64_t debug; // its struct r_debug, or 0
    bool exists;
};

// What the kernel gave a program at its exec. Forks keep it, so it tells which exec a process stems from.
struct auxiliary {
    uint64_t hash, loader_base;
    uint64_t given_path; // the address of the path that the exec was given
};

// False, with errno, on failure.
bool loader_read_auxiliary(pid_t tid, struct auxiliary *auxiliary);

struct loader loader_find(struct offsets *offsets, const mapping_vec *mappings, const char *program,
                          uint64_t base);

// Whether a change has begun and not ended.
bool loader_is_busy(const struct loader *loader, pid_t tid);

// The program, and then the libraries in the order in which names are looked up.
string_vec loader_files(struct arena *arena, const struct loader *loader, pid_t tid, const char *program,
                        const mapping_vec *mappings);

// Where the file's first byte is; 0 if it is not loaded, or only mapped as data.
uint64_t loader_address_of(const mapping_vec *mappings, const char *path);
