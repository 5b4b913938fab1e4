// The letters after an event, as in cycles:upp. Some select a context: the privilege levels, and guest or
// host, in which the event counts. A context says what to include, and the kernel's exclude bits are derived
// from it.
#pragma once

#include "base/error.h"

// The filters that were asked for. None is every context.
enum context_bit {
    CONTEXT_ALL = 0,
    CONTEXT_USER = 1 << 0,
    CONTEXT_KERNEL = 1 << 1,
    CONTEXT_HYPERVISOR = 1 << 2,
    CONTEXT_GUEST = 1 << 3,
    CONTEXT_HOST = 1 << 4,
    CONTEXT_NOT_IDLE = 1 << 5,
    CONTEXT_PRIVILEGE = CONTEXT_USER | CONTEXT_KERNEL | CONTEXT_HYPERVISOR,
};

#define CONTEXT_LETTERS "ukhGHI" // in the order of the bits
#define MODIFIER_LETTERS CONTEXT_LETTERS "pPSDeWbRX"

struct modifiers {
    unsigned context;
    unsigned precise;
    bool most_precise, pinned, exclusive, weak, ungrouped;
};

// Parses the `length` letters at `input + offset`.
bool modifiers_parse(const char *input, size_t offset, size_t length, struct modifiers *modifiers,
                     struct error *error);

// A member's modifiers with its group's added.
struct modifiers modifiers_combine(struct modifiers member, struct modifiers group, bool is_leader);

unsigned context_exclude_bits(unsigned context);

// The same context with its privilege levels replaced.
unsigned context_with_privilege(unsigned context, unsigned privilege);

// "all", "user", "kernel+guest", …
const char *context_name(struct arena *arena, unsigned context);

// "u", "kG", …; empty for all.
const char *context_letters(struct arena *arena, unsigned context);
