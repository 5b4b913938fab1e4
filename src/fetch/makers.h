// Which files of which maker's repository describe a CPU. Each repository has a subfolder of the data folder,
// where its files lie unchanged and under their own paths.
#pragma once

#include "fetch/install.h"

struct order {
    // NULL for the makers' own addresses. Else an https:// address or a folder: a copy of one repository, or
    // of several in subfolders that are named as the data folder's.
    const char *source;
    int64_t timeout_ms;
};

// What came from one repository.
struct receipt {
    const char *folder, *title, *licence, *origin;
    size_t files;
};

typedef VEC(struct receipt) receipt_vec;

// Reads the files into memory, and writes nothing. It fails if there are none for the CPU.
bool makers_collect(struct machine *machine, struct order order, struct delivery *delivery,
                    receipt_vec *receipts, struct error *error);
