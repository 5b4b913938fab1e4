// A file whose code ran, and how to get at its symbols.
#pragma once

#include <sys/stat.h>

#include "symbols/symtab.h"

struct mapped_file {
    const char *path;       // as the process saw it
    const char *root;       // what leads to the process's root, if that is not xstat's; else NULL
    uint64_t inode;         // 0 if unknown; a file that has replaced it gives no names
    bool has_no_names;      // what is at that path is known not to be what ran
    const char *debug_path; // a debug file that was downloaded, or NULL

    // Known once it has been opened.
    const char *build_id; // or NULL
    bool is_stripped;     // and no debug file was found
};

// Where xstat finds it.
const char *mapped_file_location(struct arena *arena, const struct mapped_file *file);

// Whether the inode of a mapping is that file's. An overlay may put a layer's number in the upper bits.
static inline bool mapped_inode_is(uint64_t inode, const struct stat *status)
{
    return (uint32_t)status->st_ino == (uint32_t)inode;
}

// Whether the file is there, with its inode.
bool mapped_file_is_there(const struct mapped_file *file);

// As symtab_open, with whatever debug file there is. `arena` gets the build id.
bool mapped_file_open(struct mapped_file *file, struct arena *arena, struct machine *machine,
                      struct symtab *symtab);
