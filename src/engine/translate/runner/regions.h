// The map of the program's memory, which says where there is room, and where there is code. Neighbours that
// differ in nothing that matters here are one region, so the map stays short. The caller holds the lock.
#pragma once

#include "engine/translate/runner/system.h"

struct region {
    uint64_t start, end;
    uint64_t offset;    // of `start` in its file
    uint16_t file;      // in the ledger, if it was mapped as code
    uint8_t protection; // 0 unless it is executable
    bool is_volatile;   // it may change unseen: it is shared, or is a stack
    bool is_segment;    // of System V, which is unmapped whole, so it is joined to no other
};

// The pointer is good until the map changes.
const struct region *regions_find(uint64_t address);

// The first region that ends after the address, or NULL.
const struct region *regions_from(uint64_t address);
bool regions_are_free(uint64_t start, uint64_t end);

// The highest free range below MAPS_END, or 0.
uint64_t regions_find_room(uint64_t size, uint64_t alignment);

void regions_add(struct region region); // replaces what was there
void regions_remove(uint64_t start, uint64_t end);
void regions_protect(uint64_t start, uint64_t end, int protection);
