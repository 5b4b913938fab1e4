// Which JSON files of a --tables folder describe this CPU. A mapfile is the folder's mapfile.csv, which maps
// patterns of CPU ids to files. In a folder without one, every JSON file applies.
#pragma once

#include "machine/machine.h"

struct table_file {
    const char *path;
    const char *core_type; // the PMU of the file's core events on a hybrid CPU, or NULL
    bool is_standard;      // it only holds entries for others to inherit
    bool is_mapped;        // a mapfile chose it, so it is a vendor's
};

typedef VEC(struct table_file) table_file_vec;

// Takes a JSON file, a folder of them, a clone of intel/perfmon, or the kernel's pmu-events folder.
bool mapfile_select(struct machine *machine, const char *path, table_file_vec *files, struct error *error);
