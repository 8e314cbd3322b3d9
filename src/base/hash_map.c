#include "base/hash_map.h"

#include <sys/auxv.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

struct hash_slot {
    uint64_t key;
    uint32_t value_plus_one;  // 0 marks a free slot.
};

static uint64_t seed;

// The kernel gives each process sixteen random bytes, at no cost.
__attribute__((constructor)) static void choose_seed(void) {
    seed = XXH3_64bits((const void *)getauxval(AT_RANDOM), 16);
}

uint64_t hash_bytes(struct str bytes) {
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}

static struct hash_slot *find_slot(const struct hash_map *map, uint64_t key) {
    size_t index = (size_t)XXH3_64bits_withSeed(&key, sizeof key, seed);
    for (;; index++) {
        struct hash_slot *slot = &map->slots[index & (map->capacity - 1)];
        if (!slot->value_plus_one || slot->key == key)
            return slot;
    }
}

static void grow(struct hash_map *map) {
    struct hash_map old = *map;
    map->capacity = old.capacity ? (old.capacity < 65536 ? 4 : 2) * old.capacity : 16;
    map->slots = memory_zeroed(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value_plus_one)
            *find_slot(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

uint32_t hash_map_get(const struct hash_map *map, uint64_t key) {
    return map->count ? find_slot(map, key)->value_plus_one - 1 : HASH_MAP_ABSENT;
}

uint32_t hash_map_add(struct hash_map *map, uint64_t key, uint32_t value) {
    if (map->count >= map->capacity / 4 * 3)
        grow(map);
    struct hash_slot *slot = find_slot(map, key);
    if (!slot->value_plus_one) {
        *slot = (struct hash_slot){key, value + 1};
        map->count++;
    }
    return slot->value_plus_one - 1;
}

void hash_map_deinit(struct hash_map *map) {
    free(map->slots);
    *map = (struct hash_map){0};
}
