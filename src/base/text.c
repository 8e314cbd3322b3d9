#include "base/text.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <wchar.h>

static bool is_unsafe(wchar_t character) {
    return character < 0xa0 || character > 0x10ffff || character == 0x61c || character == 0x200e ||
           character == 0x200f || (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

// The length of the printable character beyond ASCII that `text` starts with, or 0.
static size_t printable_length(struct str text) {
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    wchar_t character = 0;
    size_t length = mbrtowc(&character, text.data, text.size, &(mbstate_t){0});
    uselocale(before);
    return length > text.size || is_unsafe(character) ? 0 : length;
}

void text_append_printable(struct buffer *out, struct str text) {
    while (text.size) {
        size_t length = 0;
        while (length < text.size && text.data[length] >= ' ' && text.data[length] <= '~')
            length++;
        if (!length)
            length = printable_length(text);
        if (length)
            buffer_append(out, text.data, length);
        else
            buffer_format(out, "\\x%02x", (unsigned char)text.data[0]);
        text = str_drop(text, length ? length : 1);
    }
}

void text_print_message(const char *format, ...) {
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    struct buffer line = {0};
    buffer_append_str(&line, STR("psym: "));
    text_append_printable(&line, str_from(message));
    buffer_append_byte(&line, '\n');
    fwrite(line.data, 1, line.size, stderr);
    buffer_deinit(&line);
}
