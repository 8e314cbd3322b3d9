#include "base/str.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

int str_compare(struct str a, struct str b) {
    size_t common = a.size < b.size ? a.size : b.size;
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : COMPARE(a.size, b.size);
}

bool str_equal_ignoring_case(struct str a, struct str b) {
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++)
        if (tolower((unsigned char)a.data[i]) != tolower((unsigned char)b.data[i]))
            return false;
    return true;
}

size_t str_find(struct str view, struct str needle) {
    const char *found = view.size && needle.size ? memmem(view.data, view.size, needle.data, needle.size) : NULL;
    return found ? (size_t)(found - view.data) : view.size;
}

bool str_contains(struct str view, struct str needle) {
    return str_find(view, needle) < view.size;
}

bool str_trim_prefix(struct str *view, struct str prefix) {
    if (!str_starts_with(*view, prefix))
        return false;
    *view = str_drop(*view, prefix.size);
    return true;
}

bool str_trim_suffix(struct str *view, struct str suffix) {
    if (!str_ends_with(*view, suffix))
        return false;
    view->size -= suffix.size;
    return true;
}

struct str str_trim(struct str view) {
    while (view.size && isspace((unsigned char)view.data[0]))
        view = str_drop(view, 1);
    while (view.size && isspace((unsigned char)view.data[view.size - 1]))
        view.size--;
    return view;
}

struct str str_split(struct str *rest, char separator) {
    const char *found = rest->size ? memchr(rest->data, separator, rest->size) : NULL;
    struct str head = found ? (struct str){rest->data, (size_t)(found - rest->data)} : *rest;
    *rest = str_drop(*rest, head.size + 1);
    return head;
}

// 16 or more for what is no digit.
static unsigned digit_value(char digit) {
    unsigned decimal = (unsigned)(unsigned char)digit - '0', letter = ((unsigned)(unsigned char)digit | 0x20) - 'a';
    return decimal < 10 ? decimal : letter < 6 ? letter + 10 : 16;
}

// strtoull() needs a terminator, and takes signs and blanks.
static inline bool parse_number(struct str text, unsigned base, uint64_t *out) {
    uint64_t value = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned digit = digit_value(text.data[i]);
        if (digit >= base || __builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return false;
    }
    *out = value;
    return text.size > 0;
}

bool str_parse_hex(struct str text, uint64_t *out) {
    if (text.size > 2 && text.data[0] == '0' && (text.data[1] | 0x20) == 'x')
        text = str_drop(text, 2);
    return parse_number(text, 16, out);
}

bool str_parse_decimal(struct str text, uint64_t *out) {
    return parse_number(text, 10, out);
}

struct str str_copy(struct arena *arena, struct str view) {
    return (struct str){arena_copy(arena, view.data, view.size), view.size};
}

struct str str_format(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0)
        memory_exhausted();
    struct str result = str_copy(arena, (struct str){text, (size_t)size});
    free(text);
    return result;
}

struct str str_to_hex(struct arena *arena, struct str bytes) {
    char *text = arena_alloc(arena, 2 * bytes.size + 1, 1);
    for (size_t i = 0; i < bytes.size; i++) {
        text[2 * i] = "0123456789abcdef"[(unsigned char)bytes.data[i] >> 4];
        text[2 * i + 1] = "0123456789abcdef"[bytes.data[i] & 15];
    }
    return (struct str){text, 2 * bytes.size};
}

bool str_from_hex(struct arena *arena, struct str digits, struct str *out) {
    if (digits.size % 2)
        return false;
    char *bytes = arena_alloc(arena, digits.size / 2, 1);
    for (size_t i = 0; i < digits.size / 2; i++) {
        uint64_t byte;
        if (!parse_number((struct str){digits.data + 2 * i, 2}, 16, &byte))
            return false;
        bytes[i] = (char)byte;
    }
    *out = (struct str){bytes, digits.size / 2};
    return true;
}

struct str path_base_name(struct str path) {
    size_t start = path.size;
    while (start && path.data[start - 1] != '/' && path.data[start - 1] != '\\')
        start--;
    return str_drop(path, start);
}

struct str path_directory(struct str path) {
    const char *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
    if (!slash)
        return STR(".");
    return str_take(path, slash == path.data ? 1 : (size_t)(slash - path.data));
}
