// Measures what --within leaves out: the CPU time of the command's other threads and processes while a call
// is in progress. It is the whole command's time over those spans, less that of the calling threads.
#pragma once

#include "base/error.h"
#include "base/notes.h"
#include "perf/readings.h"

// A zeroed one measures nothing.
struct elsewhere {
    bool is_open;
    int fd;       // a clock that all of the command inherits
    size_t calls; // in progress
    uint64_t began_ns, all_ns, inside_ns;
};

// For a child that has not yet exec'd.
bool elsewhere_open(struct elsewhere *elsewhere, pid_t command, struct error *error);
void elsewhere_close(struct elsewhere *elsewhere);

void elsewhere_enter(struct elsewhere *elsewhere);
void elsewhere_leave(struct elsewhere *elsewhere, uint64_t own_ns);

void elsewhere_note(const struct elsewhere *elsewhere, const char *function, struct notes *notes);
