// A hash map from byte strings to indexes, in an arena; nothing is ever removed. To intern a key is to add it
// unless it is there. Callers usually offer a vector's count as the value, and push an item if that same
// count comes back.
#pragma once

#include "base/arena.h"

struct map_entry {
    const void *key; // NULL in a free slot
    uint32_t key_size;
    uint32_t hash; // so that neither growing nor a collision has to read the key
    size_t value;
};

// A zeroed map is empty and ready.
struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

// The key's value, or NO_INDEX.
size_t map_find(const struct map *map, const void *key, size_t key_size);
size_t map_find_string(const struct map *map, const char *key);

// The key's value. A new key is copied and given `value`.
size_t map_intern(struct arena *arena, struct map *map, const void *key, size_t key_size, size_t value);
size_t map_intern_string(struct arena *arena, struct map *map, const char *key, size_t value);

// For a map that serves as a set. False if the key was there already.
bool map_add(struct arena *arena, struct map *map, const void *key, size_t key_size);
bool map_add_string(struct arena *arena, struct map *map, const char *key);
