#include "object/symbol_map.h"

#include <ctype.h>

#include "base/limits.h"
#include "base/text.h"

enum { SAMPLE_BYTES = 16 << 10 };

typedef bool line_parser(struct str text, struct map_line *out);

bool symbol_map_is_named(struct str path) {
    return str_contains(path_base_name(path), STR(".map")) || str_contains(path_base_name(path), STR("kallsyms"));
}

static struct str next_word(struct str *rest) {
    size_t size = 0;
    while (size < rest->size && !isspace((unsigned char)rest->data[size]))
        size++;
    struct str word = str_take(*rest, size);
    *rest = str_trim(str_drop(*rest, size));
    return word;
}

static bool parse_kernel_line(struct str text, struct map_line *out) {
    struct str address = next_word(&text), type = next_word(&text), name = next_word(&text);
    *out = (struct map_line){.type = (char)(type.size == 1 ? type.data[0] : 0), .name = name, .module = text};
    return str_parse_hex(address, &out->address) && (isalpha((unsigned char)out->type) || out->type == '?') &&
           name.size && (!text.size || (text.data[0] == '[' && str_ends_with(text, STR("]"))));
}

static bool parse_jit_line(struct str text, struct map_line *out) {
    struct str address = next_word(&text), size = next_word(&text);
    *out = (struct map_line){.name = text};
    return str_parse_hex(address, &out->address) && str_parse_hex(size, &out->size) && text.size &&
           out->size <= UINT64_MAX - out->address;
}

struct tally {
    size_t accepted, rejected, first_rejected;
};

// `out` may be NULL. A NUL in a line is what a crash leaves in a file that was being written.
static struct tally parse_lines(struct str text, line_parser *parse, map_line_list *out) {
    struct tally tally = {0};
    text = text_past_byte_order_mark(text);
    char line_end = text_line_end(text);
    for (size_t number = 1; text.size; number++) {
        struct str line = str_trim(str_split(&text, line_end));
        struct map_line parsed;
        if (!line.size)
            continue;
        if (memchr(line.data, '\0', line.size) || !parse(line, &parsed)) {
            tally.first_rejected = tally.rejected++ ? tally.first_rejected : number;
            continue;
        }
        tally.accepted++;
        if (out)
            vec_push(out, parsed);
    }
    return tally;
}

// The types A to F could be sizes, and a kernel's first symbols may all have them. A JIT's sizes vary more.
static line_parser *choose_parser(struct str bytes) {
    struct str sample = str_take(bytes, SAMPLE_BYTES);
    struct tally kernel = parse_lines(sample, parse_kernel_line, NULL), jit = parse_lines(sample, parse_jit_line, NULL);
    bool is_kernel = kernel.accepted >= jit.accepted;
    struct tally best = is_kernel ? kernel : jit;
    if (!best.accepted || best.accepted < best.rejected)
        return NULL;
    return is_kernel ? parse_kernel_line : parse_jit_line;
}

static bool recognizes(struct str bytes) {
    return choose_parser(bytes) != NULL;
}

// Symbols that are at most `gap` apart share a segment. False if that makes too many.
static bool span_segments(const symbol_list *symbols, uint64_t gap, struct segment *segments, size_t *count) {
    *count = 0;
    uint64_t end = 0;
    vec_for (symbol, symbols) {
        if (!*count || (symbol->address > end && symbol->address - end > gap)) {
            if (*count == LIMIT_SEGMENTS)
                return false;
            segments[(*count)++] = (struct segment){symbol->address, symbol->address, .is_code = true};
        }
        end = symbol->address + symbol->size > end ? symbol->address + symbol->size : end;
        struct segment *last = &segments[*count - 1];
        last->file_size = last->memory_size = end - last->address;
    }
    return true;
}

static void describe(struct object *object, const symbol_list *symbols, struct tally tally) {
    struct identity *identity = &object->identity;
    struct segment *segments = arena_alloc(&object->arena, LIMIT_SEGMENTS, sizeof *segments);
    for (uint64_t gap = 1 << 20; !span_segments(symbols, gap, segments, &identity->segment_count);)
        gap *= 4;
    identity->segments = segments;
    identity->format = FORMAT_SYMBOL_MAP;
    identity->symbols = SYMBOLS_ALL;
    object->address_size = 8;
    if (tally.rejected)
        object->warning = str_format(&object->arena, "skipped %zu of %zu lines that are no symbols, from line %zu on",
                                     tally.rejected, tally.accepted + tally.rejected, tally.first_rejected);
}

static bool has_addresses(const map_line_list *lines) {
    vec_for (line, lines)
        if (line->address)
            return true;
    return false;
}

static bool open_map(struct object *object, size_t slice, struct error *err) {
    (void)slice;
    symbol_list *symbols = object->reader_state = arena_alloc(&object->arena, 1, sizeof *symbols);
    line_parser *parse = choose_parser(object->bytes);
    bool is_kernel = parse == parse_kernel_line;
    map_line_list lines = {0};
    struct tally tally = parse_lines(object->bytes, is_kernel ? parse_kernel_line : parse_jit_line, &lines);
    bool is_hidden = is_kernel && !has_addresses(&lines);
    object->identity.kind = is_kernel ? KIND_KERNEL : KIND_FIXED;
    (is_kernel ? kernel_map_read : jit_map_read)(object, &lines, symbols);
    vec_deinit(&lines);
    if (is_hidden)
        return error_set(err, "every address is 0, because the kernel hid them (sysctl kernel.kptr_restrict); "
                              "save /proc/kallsyms as root");
    describe(object, symbols, tally);
    return symbols->count || error_set(err, "the symbol map names no code");
}

static void read_symbols(struct object *object, symbol_list *out) {
    const symbol_list *symbols = object->reader_state;
    vec_for (symbol, symbols)
        vec_push(out, *symbol);
}

static void close_map(struct object *object) {
    symbol_list *symbols = object->reader_state;
    vec_deinit(symbols);
}

const struct object_reader symbol_map_reader = {
    .recognizes = recognizes, .open = open_map, .read_symbols = read_symbols, .close = close_map};
