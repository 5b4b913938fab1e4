// Which JSON files of a --tables folder describe this CPU. A mapfile is the folder's mapfile.csv, which maps
// patterns of CPU ids to files. In a folder without one, every JSON file applies.
#pragma once

#include "machine/machine.h"

// What a file holds, so that a look-up opens no more than it must.
enum table_role {
    TABLE_UNMAPPED,  // anything: no mapfile names it
    TABLE_MIXED,     // events and metrics
    TABLE_CORE,      // events of the cores
    TABLE_UNCORE,    // other events
    TABLE_METRICS,   // metrics alone
    TABLE_STANDARD,  // entries for others to inherit
    TABLE_LATENCIES, // Intel's typical retirement latencies
};

struct table_file {
    const char *path;
    enum table_role role;
    const char *core_type; // the PMU of the file's core events on a hybrid CPU, or NULL
};

typedef VEC(struct table_file) table_file_vec;

// Takes a JSON file, a folder of them, a clone of intel/perfmon or of Arm's data or telemetry, the kernel's
// pmu-events folder, or a folder that has such copies in perfmon/, arm/ and linux/.
bool mapfile_select(struct machine *machine, const char *path, table_file_vec *files, struct error *error);

struct mapfile_row {
    const char *file; // or the kernel's folder; from the mapfile's own folder
    const char *kind, *core_type;
};

typedef VEC(struct mapfile_row) mapfile_row_vec;

// On Arm each kind of core has its own id and files. Elsewhere there is one kind, which is NULL.
pmu_vec mapfile_core_kinds(struct machine *machine);

// The rows of a mapfile's text that apply to one such kind.
mapfile_row_vec mapfile_rows(struct machine *machine, const struct pmu *core, const char *text);
