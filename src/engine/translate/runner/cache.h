// The cache of translated code, and the places of the program that it has code for. Code is only ever added.
// A translation that is dropped stays where it is, since a thread may be in it, but nothing leads to it any
// more. When too much is dead or no room is left, the cache is emptied.
//
// Addresses in the cache are kept as offsets from its start, with 0 for none. Only cache_find and cache_join
// may be called without the lock.
#pragma once

#include "engine/translate/runner/emit.h"

// An address in the program that something branches to, and the ways into its translation.
struct place {
    uint64_t pc;
    uint32_t next;      // in its bucket
    uint32_t last_link; // of those that lead here; see links.h
    uint32_t body;
    uint32_t call_entry;                   // pops the cache's own return address first
    uint32_t jump_landing, return_landing; // see landings.h
    uint32_t call;                         // the translation of the call that returns here
    uint8_t call_length;                   // of that instruction
    bool has_hook;                         // the body starts by leaving the cache
    bool is_checked;                       // the body compares its code first; see pages.h
};

extern struct area cache_code; // translations, in the order in which they were made
extern struct area cache_pool; // constants, and code that seldom runs

static inline uint8_t *cache_address(uint32_t offset)
{
    return pointer_to(CACHE_AT + offset);
}

static inline uint32_t cache_offset(const uint8_t *address)
{
    return (uint32_t)((uint64_t)address - CACHE_AT);
}

// Places are numbered from 1.
static inline struct place *cache_place_numbered(uint32_t number)
{
    return (struct place *)pointer_to(DATA(DATA_PLACES)) + number - 1;
}

static inline uint32_t cache_number_of(const struct place *place)
{
    return (uint32_t)(place - cache_place_numbered(1)) + 1;
}

void cache_start(void);

// For a process that is about to limit its address space.
void cache_give_back_room(void);

// Whether the thread may use the cache without the lock, until it next takes that or makes a system call.
bool cache_join(struct thread *thread);

struct place *cache_find(uint64_t pc); // or NULL
struct place *cache_place(uint64_t pc);
void cache_drop(struct place *place);

// Empties the cache if it is time to. Its generation then changes, and all its addresses and numbers are
// void.
void cache_make_room(void);
uint32_t cache_generation(void);
