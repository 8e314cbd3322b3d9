// base/text.h: untrusted bytes made safe to show.
#pragma once

#include "base/buffer.h"

// Appends `text` as valid UTF-8 that cannot move a cursor, end a line or turn the direction of writing.
// Each byte of a control character or of invalid UTF-8 becomes \xNN.
void text_append_printable(struct buffer *out, struct str text);

// Prints "psym: ", the formatted text made printable, and a newline to stderr.
__attribute__((format(printf, 1, 2))) void text_print_message(const char *format, ...);
