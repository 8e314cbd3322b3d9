#include "profile/scan.h"

#include <ctype.h>

struct str scan_word(struct str *rest) {
    scan_blanks(rest);
    size_t size = 0;
    while (size < rest->size && !scan_is_blank(rest->data[size]))
        size++;
    struct str word = str_take(*rest, size);
    *rest = str_drop(*rest, size);
    return word;
}

static struct str peek_name(struct str text, size_t size) {
    while (size < text.size && (isalnum((unsigned char)text.data[size]) || text.data[size] == '_'))
        size++;
    return str_take(text, size);
}

struct str scan_name(struct str *rest) {
    scan_blanks(rest);
    struct str name = peek_name(*rest, 0);
    *rest = str_drop(*rest, name.size);
    return name;
}

bool scan_hex(struct str *rest, uint64_t *out) {
    scan_blanks(rest);
    struct str digits = peek_name(*rest, 0);
    if (!str_parse_hex(digits, out))
        return false;
    *rest = str_drop(*rest, digits.size);
    return true;
}

bool scan_decimal(struct str *rest, int64_t *out) {
    scan_blanks(rest);
    size_t sign_size = rest->size && *rest->data == '-';
    struct str number = peek_name(*rest, sign_size);
    uint64_t magnitude;
    if (!str_parse_decimal(str_drop(number, sign_size), &magnitude) || magnitude > INT64_MAX)
        return false;
    *out = sign_size ? -(int64_t)magnitude : (int64_t)magnitude;
    *rest = str_drop(*rest, number.size);
    return true;
}
