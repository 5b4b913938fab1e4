// Where and when the files were measured. That decides whether they counted the same things twice, and
// whether the longest elapsed time is the time of them all.
#pragma once

#include "merge/merge.h"

// An obstacle is why some totals cannot be had, as a clause; or NULL.
struct hosts {
    size_t count;               // of the hosts that are known
    bool has_repeats;           // some file has `repeats_host`
    const char *host_obstacle;  // to adding counts of whole hosts
    const char *clock_obstacle; // to dividing a total by the elapsed time
};

// Also sets each file's `repeats_host`.
struct hosts hosts_survey(struct merger *merger);
