// Parses the records that the kernel writes to a sampled event's ring buffer: samples, new mappings, forks,
// execs, losses and throttling. No size in a record is trusted.
#pragma once

#include <sys/types.h>

#include "base/arena.h"

enum record_kind { RECORD_SAMPLE, RECORD_MAPPING, RECORD_FORK, RECORD_EXEC, RECORD_LOST, RECORD_THROTTLE };

struct record {
    enum record_kind kind;
    uint64_t time;
    pid_t pid, parent;
    uint64_t address;               // of a sample, or where a mapping starts
    uint64_t length, offset, inode; // of a mapping
    dev_t device;                   // likewise
    const char *path;               // points into the record's bytes
    unsigned context;               // of a sample
    bool is_exact;                  // a sample's address is that of the instruction that caused it
    uint64_t period, latency;
    uint64_t lost;
};

// IP, TID and TIME are always sampled, and sample_id_all is set; `sample_type` may add PERIOD and WEIGHT.
// False for a record that is malformed or of no interest.
bool record_parse(const void *bytes, size_t size, uint64_t sample_type, struct record *record);
