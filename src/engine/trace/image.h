// An image is the address space of one traced process: where the symbols of interest (the sites) lie in it. A
// trap on the loader's hook, the function that it calls around each change to its libraries, keeps the
// addresses current. A thread that is passed in must be in a ptrace stop.
#pragma once

#include "engine/trace/registers.h"
#include "symbols/symbol.h"

typedef VEC(const struct symbol_site *) site_vec;

// What all images share.
struct image_context {
    struct arena *arena;
    struct machine *machine;
    site_vec sites;
    struct map hook_offsets; // by loader's path
};

struct image {
    uint64_t *addresses; // by site; 0 while its file is not loaded
    uint64_t hook;       // the function that the loader calls after each change, or 0
    uint64_t hook_code;  // what the trap there replaced
    bool hook_is_set;
    unsigned hook_calls;
};

// For a task stopped just after its exec.
struct image *image_new(struct image_context *context, pid_t tid);
struct image *image_copy(const struct image_context *context, const struct image *image);

// False if the thread's trap is not the loader's. Else updates the addresses and steps the thread out of the
// hook.
bool image_handle_trap(struct image_context *context, struct image *image, pid_t tid,
                       const struct registers *registers);
void image_remove_hook(struct image *image, pid_t tid);
