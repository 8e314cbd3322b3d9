// base/hash_map.h: a map from 64-bit keys to 32-bit values. A zeroed map is empty and ready.
// Hashes are seeded at random, so that no input can choose keys that collide. Nothing iterates over a map,
// so the seed never shows in the output.
#pragma once

#include "base/str.h"

// The value of a key that is not in the map. It cannot be stored.
#define HASH_MAP_ABSENT UINT32_MAX

struct hash_map {
    struct hash_slot *slots;
    size_t count, capacity;
};

uint32_t hash_map_get(const struct hash_map *map, uint64_t key);
// Returns the value that `key` has, or else stores `value` and returns that.
uint32_t hash_map_add(struct hash_map *map, uint64_t key, uint32_t value);
void hash_map_deinit(struct hash_map *map);

// Seeded like the maps: the same in this process and its workers, and in no other.
uint64_t hash_bytes(struct str bytes);
