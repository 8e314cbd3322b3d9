// base/cursor.h: the one way to read untrusted bytes.
// The first failure sticks, and later reads give zero, so a parser reads like the specification.
// Check `failed` once per record, before using its values, and stop loops on it.
#pragma once

#include <endian.h>

#include "base/str.h"

struct cursor {
    const uint8_t *data;
    size_t size, pos;  // pos <= size
    bool big_endian, failed;
};

static inline struct cursor cursor_over(struct str bytes, bool big_endian) {
    return (struct cursor){.data = (const uint8_t *)bytes.data, .size = bytes.size, .big_endian = big_endian};
}

// Zero after a failure, so `while (cursor_left(&c))` always ends.
static inline size_t cursor_left(const struct cursor *c) {
    return c->size - c->pos;
}

static inline void cursor_fail(struct cursor *c) {
    c->failed = true;
    c->size = c->pos;  // pos still marks the bad read.
}

static inline void cursor_seek(struct cursor *c, uint64_t pos) {
    if (c->failed || pos > c->size)
        cursor_fail(c);
    else
        c->pos = (size_t)pos;
}

// A cursor over `bytes` that starts at `pos`, and has failed if that is past their end.
static inline struct cursor cursor_at(struct str bytes, uint64_t pos, bool big_endian) {
    struct cursor c = cursor_over(bytes, big_endian);
    cursor_seek(&c, pos);
    return c;
}

// The next `count` bytes; empty on failure.
static inline struct str cursor_take(struct cursor *c, uint64_t count) {
    if (count > cursor_left(c))
        cursor_fail(c);
    if (c->failed || count == 0)
        return (struct str){0};
    c->pos += (size_t)count;
    return (struct str){(const char *)c->data + (c->pos - count), (size_t)count};
}

static inline uint8_t cursor_u8(struct cursor *c) {
    if (c->pos < c->size)
        return c->data[c->pos++];
    cursor_fail(c);
    return 0;
}

// An unsigned number of 0 to 8 bytes.
static inline uint64_t cursor_uint(struct cursor *c, size_t width) {
    uint64_t raw = 0;
    if (width > sizeof raw)
        cursor_fail(c);
    struct str bytes = cursor_take(c, width);
    if (!bytes.size)
        return 0;
    memcpy(&raw, bytes.data, width);
    return c->big_endian ? be64toh(raw) >> (64 - 8 * width) : le64toh(raw);
}

static inline uint16_t cursor_u16(struct cursor *c) {
    return (uint16_t)cursor_uint(c, 2);
}

static inline uint32_t cursor_u32(struct cursor *c) {
    return (uint32_t)cursor_uint(c, 4);
}

static inline uint64_t cursor_u64(struct cursor *c) {
    return cursor_uint(c, 8);
}

// Unsigned LEB128, which protobuf calls a varint. More than ten bytes fail.
static inline uint64_t cursor_uleb(struct cursor *c) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && c->pos < c->size; shift += 7) {
        uint8_t byte = c->data[c->pos++];
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(c);
    return 0;
}

static inline int64_t cursor_sleb(struct cursor *c) {
    size_t start = c->pos;
    uint64_t value = cursor_uleb(c);
    size_t bits = 7 * (c->pos - start);
    if (bits && bits < 64 && value >> (bits - 1))
        value |= UINT64_MAX << bits;
    return (int64_t)value;
}

// A size as LEB128, then that many bytes.
static inline struct str cursor_counted(struct cursor *c) {
    return cursor_take(c, cursor_uleb(c));
}

// Text up to a NUL, which is consumed and not returned.
static inline struct str cursor_string(struct cursor *c) {
    struct str text = cursor_take(c, cursor_left(c) ? strnlen((const char *)c->data + c->pos, cursor_left(c)) : 0);
    cursor_u8(c);
    return c->failed ? (struct str){0} : text;
}
