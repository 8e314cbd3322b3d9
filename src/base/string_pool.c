#include "base/string_pool.h"

// Returns the number that `text` has, or else reserves the next number for it.
// Two strings with one hash take consecutive keys.
static uint32_t claim_number(struct string_pool *pool, struct str text) {
    uint32_t next = (uint32_t)string_pool_count(pool);
    for (uint64_t key = hash_bytes(text);; key++) {
        uint32_t number = hash_map_add(&pool->by_hash, key, next);
        if (number == next || str_equal(string_pool_get(pool, number), text))
            return number;
    }
}

uint32_t string_pool_borrow(struct string_pool *pool, struct str text) {
    uint32_t number = text.size ? claim_number(pool, text) : 0;
    if (number == string_pool_count(pool))
        vec_push(&pool->strings, text);
    return number;
}

uint32_t string_pool_add(struct string_pool *pool, struct str text) {
    size_t next = string_pool_count(pool);
    uint32_t number = string_pool_borrow(pool, text);
    if (number == next)
        *vec_last(&pool->strings) = str_copy(&pool->arena, text);
    return number;
}

void string_pool_append(struct string_pool *pool, struct str text) {
    if (text.size)
        claim_number(pool, text);
    vec_push(&pool->strings, text);
}

uint32_t string_pool_find(const struct string_pool *pool, struct str text) {
    if (!text.size)
        return 0;
    for (uint64_t key = hash_bytes(text);; key++) {
        uint32_t number = hash_map_get(&pool->by_hash, key);
        if (number == HASH_MAP_ABSENT || str_equal(string_pool_get(pool, number), text))
            return number;
    }
}

void string_pool_deinit(struct string_pool *pool) {
    vec_deinit(&pool->strings);
    hash_map_deinit(&pool->by_hash);
    arena_deinit(&pool->arena);
}
