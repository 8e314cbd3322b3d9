// base/string_pool.h: byte strings numbered in order of first use. Number 0 is always the empty string.
// A zeroed pool is ready. It serves as a set, or as a map to the items of a vector beside it.
#pragma once

#include "base/hash_map.h"

struct string_pool {
    str_list strings;  // Item n is string n + 1.
    struct hash_map by_hash;
    struct arena arena;
};

// The number of `text`, which is copied if it is new. The copy ends in a NUL and never moves.
uint32_t string_pool_add(struct string_pool *pool, struct str text);
// The same without the copy: `text` must outlive the pool.
uint32_t string_pool_borrow(struct string_pool *pool, struct str text);
// Borrows `text` under the next number, even if it is empty or known: for a table whose numbers are given.
void string_pool_append(struct string_pool *pool, struct str text);
// HASH_MAP_ABSENT if `text` is not in the pool.
uint32_t string_pool_find(const struct string_pool *pool, struct str text);
void string_pool_deinit(struct string_pool *pool);

// One more than the highest number.
static inline size_t string_pool_count(const struct string_pool *pool) {
    return pool->strings.count + 1;
}

static inline struct str string_pool_get(const struct string_pool *pool, size_t number) {
    return number ? pool->strings.items[number - 1] : STR("");
}
