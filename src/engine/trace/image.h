// An image is the address space of one traced process: what each name of interest means there, and where that
// lies. A trap on the loader's hook keeps it current. A thread that is passed in must be in a ptrace stop.
#pragma once

#include "engine/trace/loader.h"
#include "engine/trace/registers.h"
#include "engine/trace/trap.h"
#include "symbols/symbol.h"

typedef VEC(const struct symbol_site *) site_vec;

// What all images share.
struct image_context {
    struct arena *arena;
    struct offsets *offsets;
    site_vec names; // as found in the command
};

// What one name means in one process.
struct binding {
    const struct symbol_site *site; // a chain; NULL while the process has loaded none
    uint64_t base;                  // of its file
    uint64_t resolved;              // what an IFUNC picked, or 0
    bool is_permanent;              // the program started with it, so it is never unloaded
};

struct image {
    const char *program;
    uint64_t lineage; // the same in all forks of one exec
    struct loader loader;
    struct binding *bindings; // by name
    bool is_foreign;          // it has another word size, or a loader that cannot be followed
    bool is_loading;          // the loader has begun on the libraries that the program starts with
    bool has_started;         // and has relocated them

    // While an IFUNC's resolver runs in the hook's place.
    struct binding *resolving;
    struct registers at_hook;
    uint64_t hook_returns_to;
};

// For a task stopped just after its exec.
bool image_load(struct image_context *context, struct image *image, pid_t tid, struct error *error);

// For a forked child, from an image of its lineage.
bool image_inherit(struct image_context *context, struct image *image, const struct image *from, pid_t tid,
                   struct error *error);

// Where its threads must stop for the image to stay current; 0 once it cannot change.
uint64_t image_trap_address(const struct image_context *context, const struct image *image);
bool image_handle_trap(struct image_context *context, struct image *image, pid_t tid,
                       const struct registers *registers, struct error *error);

// The address of one site of the binding's chain; 0 for an IFUNC that has not been resolved.
uint64_t binding_address(const struct binding *binding, const struct symbol_site *site);

// Whether the process may call what the name means there without that being seen.
bool image_is_blind_to(const struct image_context *context, const struct image *image, size_t name);
