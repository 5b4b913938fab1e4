// A job is a command with all that it needs around it, as the options or a suite's file give it. Its paths
// are relative to its own folder.
#pragma once

#include "process/surroundings.h"

enum { JOB_NO_STATUS = -1 }; // in a suite's file, which leaves it to the options

struct job {
    const char *name; // NULL to go by the command
    const char *text; // the command as one line, or NULL
    string_vec words; // or the command word by word; empty if there is none
    struct surroundings surroundings;
    const char *input;              // a file for standard input, or NULL
    const char *setup, *pre, *post; // hooks, or NULL
    const struct site *site;        // of a suite's side, or NULL
    int status;                     // that the command must end with
};

typedef VEC(struct job) job_vec;
