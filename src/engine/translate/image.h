// The image is an anonymous file with all that a process needs to become a runner (see runner/), whatever has
// become of its user, its root folder or its namespaces:
//
//   0                  the runner's executable
//   IMAGE_ORDERS_AT    struct orders: what is to be counted
//   IMAGE_DECODER_AT   a copy of the Zydis library
//
// It is sealed, because the processes of one run may belong to different users. xstat executes it with the
// arguments PATH ARGV..., and leaves its descriptor and the ledger's open.
#pragma once

#include <linux/limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "engine/translate/model.h"

enum { IMAGE_ORDERS_AT = 1 << 20, IMAGE_DECODER_AT = 8 << 20, MOST_FUNCTIONS = 1 << 16 };

// See symbols/entries.h.
enum ordered_kind { ORDERED_ENTRY, ORDERED_IFUNC, ORDERED_REENTRY, ORDERED_REENTRY_IF_TAKEN };

// A place in a counted function. The nth function's calls go to the total TOTAL_FIRST_CALLS + n.
struct ordered_site {
    uint64_t device, inode, offset; // its file as stat gives it, and its position in that file
    uint32_t function;
    uint8_t kind;
};

// A function that another program may bind to another file.
struct ordered_name {
    uint32_t text_at, function;
};

// Where things are in the ledger.
struct ledger_layout {
    int fd; // in xstat, and in the first runner
    uint32_t function_count, total_count, record_capacity;
    uint64_t records_at, record_bytes; // multiples of LEDGER_PAGE
};

// See struct fence. Without one, all are empty.
struct ordered_fence {
    char origin[PATH_MAX], tree[PATH_MAX], other_tree[PATH_MAX];
    char searched[PATH_MAX]; // the folders of PATH that lie in the tree, each between two colons
};

// The sites follow the orders; then the names, in the order of their text; then that text.
struct orders {
    bool counts_branches, counts_allocations, has_profile, is_deterministic;
    bool divides_tasks;    // see struct ledger_task
    bool can_drop_profile; // nobody asked for it, so it must not make a run fail
    bool has_window;       // --within: of one function only outermost calls count, and each opens the window
    uint32_t window_function, site_count, name_count;
    uint64_t command_inode;         // of the program that the sites were found for
    struct model_features features; // model_features_here
    uint32_t state_bytes;           // model_state_bytes_here
    int64_t started_ns;             // on the coarse wall clock, which gives files their times
    struct ledger_layout layout;
    struct ordered_fence fence;
};
