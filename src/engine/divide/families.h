// The sums behind a breakdown of inherited counters: each family's total, less what is known of its members.
// See lineage.h.
#pragma once

#include "engine/divide/roster.h"

struct family {
    struct reading *left; // by column: its total at first
    struct reading
        *debt; // by column: what members have been credited ahead of the total; it is kept up to date
    bool has_strangers; // it may have members that the roster lacks

    // Zero at first.
    struct task *suspect; // an owner whose counts are not known
    bool has_several_suspects;
    bool is_blurred; // what is left holds some of the moment between two readings
};

struct breakdown *families_divide(struct arena *arena, struct roster *roster, enum period period,
                                  struct family *families, size_t count);
