// base/str.h: a borrowed view of bytes, text or not. It may hold NULs, and need not end in one.
// A zeroed view is empty.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"

struct str {
    const char *data;
    size_t size;
};

typedef VEC(struct str) str_list;

#define STR(literal) ((struct str){"" literal, sizeof(literal) - 1})
// The arguments for printf's "%.*s". What goes to a terminal must also pass through base/text.h.
#define STR_ARG(view) (int)((view).size < 65536 ? (view).size : 65536), (view).data ? (view).data : ""

// NULL gives the empty view.
static inline struct str str_from(const char *text) {
    return (struct str){text, text ? strlen(text) : 0};
}

static inline bool str_equal(struct str a, struct str b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

// The first `count` bytes, or all if there are fewer.
static inline struct str str_take(struct str view, uint64_t count) {
    return (struct str){view.data, count < view.size ? (size_t)count : view.size};
}

// What follows the first `count` bytes.
static inline struct str str_drop(struct str view, uint64_t count) {
    return count < view.size ? (struct str){view.data + count, view.size - (size_t)count} : (struct str){0};
}

static inline bool str_starts_with(struct str view, struct str prefix) {
    return str_equal(str_take(view, prefix.size), prefix);
}

static inline bool str_ends_with(struct str view, struct str suffix) {
    return view.size >= suffix.size && str_equal(str_drop(view, view.size - suffix.size), suffix);
}

// A string table without what follows its last NUL, so that every name in it ends within it.
static inline struct str str_to_last_nul(struct str view) {
    while (view.size && view.data[view.size - 1])
        view.size--;
    return view;
}

int str_compare(struct str a, struct str b);
bool str_equal_ignoring_case(struct str a, struct str b);
// Where `needle` first starts, or `view.size` when it is absent.
size_t str_find(struct str view, struct str needle);
bool str_contains(struct str view, struct str needle);

// These shorten the view and return true if it has the prefix or suffix.
bool str_trim_prefix(struct str *view, struct str prefix);
bool str_trim_suffix(struct str *view, struct str suffix);
// Without white space at either end.
struct str str_trim(struct str view);
// Returns what precedes the first `separator`, or everything, and leaves `*rest` after the separator.
struct str str_split(struct str *rest, char separator);

// All of `text` as a 64-bit number. Hex may be in either case, with or without "0x".
bool str_parse_hex(struct str text, uint64_t *out);
bool str_parse_decimal(struct str text, uint64_t *out);

// These three end their result with a NUL, so `data` is also a C string.
struct str str_copy(struct arena *arena, struct str view);
__attribute__((format(printf, 2, 3))) struct str str_format(struct arena *arena, const char *format, ...);
struct str str_to_hex(struct arena *arena, struct str bytes);
// The bytes that an even number of hex digits spell; false for any other text.
bool str_from_hex(struct arena *arena, struct str digits, struct str *out);

// What follows the last slash or backslash: profiles hold Windows paths too.
struct str path_base_name(struct str path);
// What precedes the last slash: "." if there is none, and "/" for a file in the root.
struct str path_directory(struct str path);
