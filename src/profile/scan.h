// profile/scan.h: taking a line of text apart from the left. Each function passes over blanks first, and leaves
// `*rest` after what it took. After a failure, only the blanks are gone.
#pragma once

#include "base/str.h"

static inline bool scan_is_blank(char character) {
    return character == ' ' || character == '\t';
}

static inline void scan_blanks(struct str *rest) {
    for (; rest->size && scan_is_blank(*rest->data); rest->size--)
        rest->data++;
}

// Takes `literal` if it comes next, in any letter case.
static inline bool scan_literal(struct str *rest, struct str literal) {
    scan_blanks(rest);
    if (!str_equal_ignoring_case(str_take(*rest, literal.size), literal))
        return false;
    *rest = str_drop(*rest, literal.size);
    return true;
}

// All up to the next blank. Empty at the end of the line.
struct str scan_word(struct str *rest);
// Letters, digits and underscores.
struct str scan_name(struct str *rest);
// A whole name that is a number. Hex may be in either case, with or without "0x".
bool scan_hex(struct str *rest, uint64_t *out);
bool scan_decimal(struct str *rest, int64_t *out);
