// Standard input, for a command that is started more than once: every run must get the same bytes.
//
// A file is rewound, and must not change. A stream (a pipe, a socket or a device) is kept in memory as far as
// the runs read it, and each run reads that from a pipe of its own. xstat never waits for the stream, and
// takes nothing out of it before a run has begun to read, because it may be meant for whatever follows xstat.
// A terminal is left alone.
#pragma once

#include <poll.h>
#include <sys/types.h>
#include <time.h>

#include "run/pipes.h"

enum input_kind { INPUT_UNTOUCHED, INPUT_EMPTY, INPUT_FILE, INPUT_PIPE, INPUT_SOCKET, INPUT_DEVICE };

struct input_content {
    bool is_known;
    off_t size;
    uint64_t checksum;
};

struct input {
    enum input_kind kind;
    const char *path; // of --input, which each run gets newly opened; NULL for xstat's own
    int file_fd;
    bool repeats;
    bool was_read; // by some run
    struct pipes others;

    // Of a file.
    off_t start;
    struct input_content content;
    struct timespec changed;

    // Of a stream. Until `was_read`, the kept bytes are only a copy of the first that are still in it.
    int kept_fd; // or -1
    off_t kept;
    bool has_ended, has_overflowed, has_failed;

    // The pipe of the run that is going on. The fds are -1 when closed.
    int read_end, write_end;
    off_t sent;
};

struct input input_open(bool repeats);
struct input input_named(const char *path, bool repeats);
void input_close(struct input *input);

// Before a run. `fd` gets what the command is to have as its standard input. Call input_end even on failure.
bool input_begin(struct input *input, char *const *argv, int *fd, struct error *error);
void input_end(struct input *input);

// During a run: what to wait for, and what to do when it has come.
struct pollfd input_awaited(const struct input *input);
bool input_feed(struct input *input, struct error *error);

// Whether others, such as hooks, must be kept from reading it.
bool input_is_stream(const struct input *input);

// The size and a checksum, which are the same for a file and for a stream of its bytes. NULL if no run read
// the input, or if its end is not known.
const char *input_describe(const struct input *input, struct arena *arena);
