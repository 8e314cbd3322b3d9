// store/numbers.h: how the blocks of a part spell numbers, beyond plain LEB128.
#pragma once

#include "base/cursor.h"

// No block has more records than this, which bounds the work of finding one.
enum { MOST_BLOCK_RECORDS = 4096 };

// Maps differences of 0, -1, 1, -2 and so on to 0, 1, 2, 3.
static inline uint64_t zigzag(int64_t value) {
    return value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1;
}

// The result is meant for wrapping addition.
static inline uint64_t unzigzag(uint64_t code) {
    return code & 1 ? ~(code >> 1) : code >> 1;
}

static inline uint64_t read_up_to(struct cursor *c, uint64_t highest) {
    uint64_t value = cursor_uleb(c);
    if (value > highest)
        cursor_fail(c);
    return c->failed ? 0 : value;
}

static inline uint32_t read_u32(struct cursor *c) {
    return (uint32_t)read_up_to(c, UINT32_MAX);
}

// Moves `*address` up by a distance that is read. It must not wrap around.
static inline uint64_t read_advance(struct cursor *c, uint64_t *address) {
    return *address += read_up_to(c, UINT64_MAX - *address);
}
