#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_grow(struct buffer *buffer, size_t more) {
    if (more > PTRDIFF_MAX / 2)
        memory_exhausted();
    size_t doubled = 2 * buffer->capacity, needed = buffer->size + more + 64;
    buffer->capacity = doubled > needed ? doubled : needed;
    buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
}

void buffer_deinit(struct buffer *buffer) {
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_format(struct buffer *buffer, const char *format, ...) {
    for (size_t room = 256;;) {
        va_list arguments;
        va_start(arguments, format);
        int size = vsnprintf(buffer_reserve(buffer, room), room, format, arguments);
        va_end(arguments);
        if (size < 0)
            memory_exhausted();
        if ((size_t)size < room) {
            buffer->size += (size_t)size;
            return;
        }
        room = (size_t)size + 1;
    }
}
