// Makes the anonymous file that one run counts into, with the runner, the decoder and the ledger in it. Only
// what is written takes memory, so the file may be terabytes long.
#pragma once

#include "base/error.h"
#include "engine/translate/ledger.h"

typedef VEC(struct ledger_site) ledger_site_vec;

struct ledger_request {
    bool counts_branches, has_window, has_profile, is_deterministic;
    ledger_site_vec sites; // the nth has the total TOTAL_FIRST_CALLS + n
    struct model_features features;
    uint32_t state_bytes;
    const char *decoder; // the path of the Zydis library
};

// xstat's own copy of where things are, which the command cannot overwrite.
struct ledger_layout {
    int fd;
    uint32_t site_count, total_count, record_capacity;
    uint64_t records_at, record_bytes;
};

// The caller closes `layout->fd` unless it is negative, also after a failure.
bool ledger_make(const struct ledger_request *request, struct ledger_layout *layout, struct error *error);

// The path of the Zydis library that xstat was built for; NULL if it is not installed.
const char *ledger_find_decoder(struct arena *arena, struct error *error);

bool ledger_fail_no_executable_memory(struct error *error);
