// base/text.h: text as people save it, and untrusted bytes made safe to show.
#pragma once

#include "base/buffer.h"

// Appends `text` as valid UTF-8 that cannot move a cursor, end a line or turn the direction of writing.
// Each byte of a control character or of invalid UTF-8 becomes \xNN.
void text_append_printable(struct buffer *out, struct str text);

// Prints "psym: ", the formatted text made printable, and a newline to stderr.
__attribute__((format(printf, 1, 2))) void text_print_message(const char *format, ...);

// The character that ends the lines of `text`. The CR of CRLF goes when a line is trimmed.
static inline char text_line_end(struct str text) {
    return str_contains(text, STR("\n")) ? '\n' : '\r';
}

// Without the mark that some editors put at the start of UTF-8.
static inline struct str text_past_byte_order_mark(struct str text) {
    str_trim_prefix(&text, STR("\xef\xbb\xbf"));
    return text;
}
