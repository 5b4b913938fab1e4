// Reads files from a maker's repository, or from a mirror or a local copy of one, within bounds on their size
// and number.
#pragma once

#include "fetch/https.h"

// What all the repositories of one call share.
struct reader {
    struct arena *arena;
    struct https https;
    size_t files, bytes; // so far
};

struct repository {
    const char *root;     // an https:// address, or a folder
    const char *listings; // where its folders are listed, if not under the root
};

bool repository_is_remote(const char *root);

// An address without any password, for messages.
const char *repository_shown(struct arena *arena, const char *address);

// A file that is absent is no failure. Paths are from the root, and must be plain (fetch/names.h).
bool repository_read(struct reader *reader, struct repository repository, const char *path,
                     struct bytes *file, struct error *error);

// The names of a folder's JSON files.
bool repository_list(struct reader *reader, struct repository repository, const char *folder,
                     string_vec *names, struct error *error);
