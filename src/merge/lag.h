// Which file held the others up. Ranks that wait for each other end together, so elapsed time tells only
// where they do not; CPU time then shows who had the most to do, provided that the others slept.
#pragma once

#include "merge/hosts.h"

struct lag {
    const struct merge_file *file; // NULL if none stands out from the noise
    const char *sentence;          // NULL if the files have no times to judge by
};

struct lag lag_find(const struct merger *merger, const struct hosts *hosts);
