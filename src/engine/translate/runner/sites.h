// Sites are the addresses in this process at which a block must start, because something happens there: a
// call is counted, or a hook leaves the cache. All but the last three functions need the lock.
#pragma once

#include "engine/translate/runner/emit.h"

enum site_kind {
    SITE_COUNTED,
    SITE_REENTRY, // a branch that takes back the call that its target will count
    SITE_REENTRY_IF_TAKEN,
    SITE_WINDOW,
    SITE_RESOLVER,  // of an IFUNC: what it returns becomes a site of its `resolved_kind`
    SITE_LOADED,    // see stack.h
    SITE_ALLOCATOR, // see allocations.h
};

struct site {
    uint64_t address;
    uint32_t total;
    uint8_t kind, resolved_kind, shape;
};

void sites_add(struct site site);
void sites_remove(uint64_t start, uint64_t end);
void sites_move(uint64_t start, uint64_t end, uint64_t new_start, uint64_t new_end);

// The first site at the address, and the next one there; or NULL.
const struct site *sites_at(uint64_t address);
const struct site *sites_next_at(const struct site *site);

uint64_t sites_next_after(uint64_t address); // UINT64_MAX if there is none
enum exit sites_hook_at(uint64_t address);   // or EXIT_NONE

// An address has one hook, so a window's must serve an allocator that is there too.
void sites_enter_any_allocator(struct thread *thread);

void sites_enter_resolver(struct thread *thread);
void sites_note_return(struct thread *thread); // to a watched address
