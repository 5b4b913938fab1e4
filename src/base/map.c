#include "base/map.h"

#include <assert.h>
#include <string.h>

// 64-bit FNV-1a, folded because its low bits alone are weak.
static uint32_t hash_of(const unsigned char *bytes, size_t size)
{
    uint64_t state = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++)
        state = (state ^ bytes[i]) * UINT64_C(0x100000001b3);
    return (uint32_t)(state ^ state >> 32);
}

static struct map_entry *slot_of(const struct map *map, const void *key, size_t key_size, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct map_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key ||
            (entry->hash == hash && entry->key_size == key_size && memcmp(entry->key, key, key_size) == 0))
            return entry;
    }
}

static void map_grow(struct arena *arena, struct map *map)
{
    const struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->entries = arena_array(arena, struct map_entry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *slot_of(map, old.entries[i].key, old.entries[i].key_size, old.entries[i].hash) = old.entries[i];
}

size_t map_find(const struct map *map, const void *key, size_t key_size)
{
    const struct map_entry *entry = map->count ? slot_of(map, key, key_size, hash_of(key, key_size)) : NULL;
    return entry && entry->key ? entry->value : NO_INDEX;
}

size_t map_find_string(const struct map *map, const char *key)
{
    return map_find(map, key, strlen(key));
}

size_t map_intern(struct arena *arena, struct map *map, const void *key, size_t key_size, size_t value)
{
    if (map->count * 2 >= map->capacity)
        map_grow(arena, map);
    assert(key_size <= UINT32_MAX);
    const uint32_t hash = hash_of(key, key_size);
    struct map_entry *entry = slot_of(map, key, key_size, hash);
    if (!entry->key) {
        *entry = (struct map_entry){arena_copy(arena, key, key_size, 1), (uint32_t)key_size, hash, value};
        map->count++;
    }
    return entry->value;
}

size_t map_intern_string(struct arena *arena, struct map *map, const char *key, size_t value)
{
    return map_intern(arena, map, key, strlen(key), value);
}

bool map_add(struct arena *arena, struct map *map, const void *key, size_t key_size)
{
    const size_t count = map->count;
    map_intern(arena, map, key, key_size, count);
    return map->count > count;
}

bool map_add_string(struct arena *arena, struct map *map, const char *key)
{
    return map_add(arena, map, key, strlen(key));
}
