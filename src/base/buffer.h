// base/buffer.h: bytes being written. A zeroed buffer is empty and ready; growing moves the bytes.
#pragma once

#include "base/str.h"

struct buffer {
    char *data;
    size_t size, capacity;
};

void buffer_grow(struct buffer *buffer, size_t more);
void buffer_deinit(struct buffer *buffer);

// Returns room for `more` bytes after the last. The caller adds what it uses to `size`.
static inline char *buffer_reserve(struct buffer *buffer, size_t more) {
    if (buffer->capacity - buffer->size <= more)
        buffer_grow(buffer, more);
    return buffer->data + buffer->size;
}

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size) {
    if (size)
        memcpy(buffer_reserve(buffer, size), data, size);
    buffer->size += size;
}

static inline void buffer_append_str(struct buffer *buffer, struct str view) {
    buffer_append(buffer, view.data, view.size);
}

static inline void buffer_append_byte(struct buffer *buffer, uint8_t byte) {
    *buffer_reserve(buffer, 1) = (char)byte;
    buffer->size++;
}

// Unsigned LEB128, which protobuf calls a varint.
static inline void buffer_append_uleb(struct buffer *buffer, uint64_t value) {
    char *start = buffer_reserve(buffer, 10), *next = start;
    for (; value > 0x7f; value >>= 7)
        *next++ = (char)(value | 0x80);
    *next++ = (char)value;
    buffer->size += (size_t)(next - start);
}

// The size as LEB128, then the bytes: what cursor_counted() reads.
static inline void buffer_append_counted(struct buffer *buffer, struct str view) {
    buffer_append_uleb(buffer, view.size);
    buffer_append_str(buffer, view);
}

__attribute__((format(printf, 2, 3))) void buffer_format(struct buffer *buffer, const char *format, ...);

// Valid until the buffer next grows.
static inline struct str buffer_view(const struct buffer *buffer) {
    return (struct str){buffer->data, buffer->size};
}
