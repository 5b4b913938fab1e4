// Puts files that have all arrived into the data folder. They are first written beside it and read as tables;
// only then does each take its place, by a rename. No link in the folder is followed.
#pragma once

#include "fetch/https.h"
#include "machine/machine.h"

struct delivered_file {
    const char *path; // a plain path from the data folder
    struct bytes content;
};

struct delivery {
    VEC(struct delivered_file) files;
    string_vec whole_folders; // any other JSON file in these is from an older version, and is removed
};

bool delivery_has(const struct delivery *delivery, const char *path);

// Files for other CPUs stay.
bool install_delivery(struct machine *machine, const struct delivery *delivery, const char *folder,
                      struct error *error);
