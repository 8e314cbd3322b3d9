#include "object/identity.h"

#include <ctype.h>

#include "base/limits.h"

enum { IS_PROGRAM = 1, HAS_CODE = 2, HAS_LINES = 4, HAS_DWARF = 8, NEEDS_PDB = 16 };

void identity_encode(const struct identity *identity, struct buffer *out) {
    unsigned flags = (identity->is_program ? IS_PROGRAM : 0U) | (identity->has_code ? HAS_CODE : 0U) |
                     (identity->has_lines ? HAS_LINES : 0U) | (identity->has_dwarf ? HAS_DWARF : 0U) |
                     (identity->needs_pdb ? NEEDS_PDB : 0U);
    uint64_t numbers[] = {
        identity->format,        identity->machine,     identity->kind,         identity->symbols,      flags,
        identity->debuglink_crc, identity->kernel_text, identity->kernel_stext, identity->segment_count};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        buffer_append_uleb(out, numbers[i]);
    for (size_t i = 0; i < identity->segment_count; i++) {
        const struct segment *segment = &identity->segments[i];
        buffer_append_uleb(out, segment->offset);
        buffer_append_uleb(out, segment->address);
        buffer_append_uleb(out, segment->file_size);
        buffer_append_uleb(out, segment->memory_size);
        buffer_append_uleb(out, segment->is_code);
    }
    buffer_append_counted(out, identity->build_id);
    buffer_append_counted(out, identity->go_build_id);
    buffer_append_counted(out, identity->debuglink);
}

static unsigned read_at_most(struct cursor *c, unsigned highest) {
    uint64_t value = cursor_uleb(c);
    if (value > highest)
        cursor_fail(c);
    return c->failed ? 0 : (unsigned)value;
}

static void decode_segments(struct cursor *c, struct arena *arena, struct identity *out) {
    out->segment_count = read_at_most(c, LIMIT_SEGMENTS);
    struct segment *segments = arena_alloc(arena, out->segment_count, sizeof *segments);
    for (struct segment *segment = segments; segment < segments + out->segment_count; segment++) {
        segment->offset = cursor_uleb(c);
        segment->address = cursor_uleb(c);
        segment->file_size = cursor_uleb(c);
        segment->memory_size = cursor_uleb(c);
        segment->is_code = read_at_most(c, 1);
        if (segment->memory_size > UINT64_MAX - segment->address || segment->file_size > UINT64_MAX - segment->offset)
            cursor_fail(c);
    }
    out->segments = segments;
}

bool identity_decode(struct cursor *c, struct arena *arena, struct identity *out) {
    out->format = read_at_most(c, FORMAT_SYMBOL_MAP);
    out->machine = read_at_most(c, MACHINE_ARM);
    out->kind = read_at_most(c, KIND_COMPANION);
    out->symbols = read_at_most(c, SYMBOLS_ALL);
    unsigned flags = read_at_most(c, 2 * NEEDS_PDB - 1);
    out->is_program = flags & IS_PROGRAM;
    out->has_code = flags & HAS_CODE;
    out->has_lines = flags & HAS_LINES;
    out->has_dwarf = flags & HAS_DWARF;
    out->needs_pdb = flags & NEEDS_PDB;
    out->debuglink_crc = read_at_most(c, UINT32_MAX);
    out->kernel_text = cursor_uleb(c);
    out->kernel_stext = cursor_uleb(c);
    decode_segments(c, arena, out);
    out->build_id = str_copy(arena, cursor_counted(c));
    out->go_build_id = str_copy(arena, cursor_counted(c));
    out->debuglink = str_copy(arena, cursor_counted(c));
    return !c->failed;
}

struct str build_id_key(struct str id) {
    while (id.size && id.data[id.size - 1] == 0)
        id.size--;
    return id;
}

bool identity_has_id(const struct identity *identity, struct str id) {
    id = build_id_key(id);
    return id.size && (str_equal(id, build_id_key(identity->build_id)) || str_equal(id, identity->go_build_id));
}

// Go's IDs are hashes in base 64, joined by slashes.
static bool is_go_id(struct str id) {
    for (size_t i = 0; i < id.size; i++)
        if (!isgraph((unsigned char)id.data[i]))
            return false;
    return str_contains(id, STR("/"));
}

bool identity_contradicts_id(const struct identity *identity, struct str id) {
    return id.size && (is_go_id(id) ? identity->go_build_id : identity->build_id).size &&
           !identity_has_id(identity, id);
}

struct str name_key(struct arena *arena, struct str path) {
    static const char *const suffixes[] = {".debug", ".xz", ".zst", ".gz"};
    struct str key = path_base_name(path);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        str_trim_suffix(&key, str_from(suffixes[i]));
    bool is_module = str_ends_with(key, STR(".ko"));
    char *text = arena_copy(arena, key.data, key.size);
    for (size_t i = 0; i < key.size; i++)
        text[i] = (char)(is_module && text[i] == '-' ? '_' : tolower((unsigned char)text[i]));
    return (struct str){text, key.size};
}

const struct segment *identity_code_at(const struct identity *identity, uint64_t address) {
    for (size_t i = 0; i < identity->segment_count; i++) {
        const struct segment *segment = &identity->segments[i];
        if (segment->is_code && address - segment->address < segment->memory_size)
            return segment;
    }
    return NULL;
}

const char *machine_name(enum machine machine) {
    static const char *const names[] = {"other", "x86", "x86-64", "aarch64", "arm"};
    return names[machine];
}

const char *object_format_name(enum object_format format) {
    static const char *const names[] = {"ELF", "Mach-O", "PE", "symbol map"};
    return names[format];
}
