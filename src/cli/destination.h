// The file or descriptor that a report ends up in. A file is checked at once, but left as it was until there
// is something to write, so a run that fails destroys no earlier report. What is meant for a regular file is
// gathered in memory, and each flush stores it whole or not at all. A snapshot is renamed over the file
// instead. Each function returns false or NULL, with errno, on failure.
#pragma once

#include <stdio.h>

#include "base/arena.h"

struct destination {
    const char *path; // or NULL
    bool appends;
    bool is_log;      // results are added for as long as xstat runs, so it may be rotated meanwhile
    bool is_snapshot; // each flush replaces it

    int fd; // -1 until it is open
    bool is_gathered;
    const char
        *real_path; // absolute, and without links, for a log or a snapshot in a regular file; else NULL
    char *gathered;
    size_t gathered_size;
    size_t stored_size; // by the last flush
    int stale_cause;    // the errno for which the latest snapshot was not stored, or 0
    bool was_created;
    bool is_written; // a flush has stored something
};

// The first four fields say what to open. Returns the stream to write to, which the other functions take.
FILE *destination_open(struct arena *arena, struct destination *destination, int fd_without_path);

// Makes the file again if the command has deleted it, as a clean build may.
bool destination_revive(struct destination *destination);

// Moves to the new file that rotation has put in a log's place, if there is one. A deleted log is made again.
bool destination_follow_rotation(struct destination *destination);

bool destination_has_size(const struct destination *destination, size_t size);
bool destination_flush(struct destination *destination, FILE *out);

// `out` may be NULL. A file that was made, and never written, is removed.
bool destination_close(struct destination *destination, FILE *out);
