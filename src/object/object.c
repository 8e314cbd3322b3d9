#include "object/object.h"

#include "base/limits.h"
#include "object/elf.h"
#include "object/go_table.h"
#include "object/macho.h"
#include "object/pe.h"
#include "object/symbol_map.h"

static const struct object_reader *const binary_readers[] = {&elf_reader, &macho_reader, &pe_reader};

static const struct object_reader *choose_reader(struct str bytes, enum object_trust trust) {
    for (size_t i = 0; i < COUNT_OF(binary_readers); i++)
        if (binary_readers[i]->recognizes(bytes))
            return binary_readers[i];
    return trust == OBJECT_GIVEN && symbol_map_reader.recognizes(bytes) ? &symbol_map_reader : NULL;
}

// Distributions compress kernel modules, and people symbol maps.
// Other archives on a search path are not worth inflating.
static bool unpack(struct object *object, enum object_trust trust, struct error *err) {
    enum compression format = compression_of(object->bytes);
    struct str name = path_base_name(str_from(object->path));
    bool is_wanted = str_contains(name, STR(".ko.")) || (trust == OBJECT_GIVEN && symbol_map_is_named(name));
    if (format == COMPRESSION_NONE || !is_wanted)
        return true;
    if (!decompress(format, object->bytes, LIMIT_PACKED_FILE_BYTES, &object->unpacked, err))
        return false;
    object->bytes = buffer_view(&object->unpacked);
    return true;
}

static int compare_segments(const void *left, const void *right) {
    const struct segment *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->offset, b->offset);
}

static bool check_identity(struct identity *identity, struct error *err) {
    if (identity->segment_count > LIMIT_SEGMENTS)
        return error_set(err, "it has more than %d segments", LIMIT_SEGMENTS);
    if (identity->build_id.size > LIMIT_BUILD_ID_BYTES || identity->go_build_id.size > LIMIT_BUILD_ID_BYTES)
        return error_set(err, "its build ID is longer than %d bytes", LIMIT_BUILD_ID_BYTES);
    for (size_t i = 0; i < identity->segment_count; i++) {
        const struct segment *segment = &identity->segments[i];
        if (segment->memory_size > UINT64_MAX - segment->address || segment->file_size > UINT64_MAX - segment->offset)
            return error_set(err, "a segment runs past the end of the address space");
    }
    if (identity->segment_count)
        qsort((void *)identity->segments, identity->segment_count, sizeof *identity->segments, compare_segments);
    return true;
}

// Old toolchains, and Go's linker outside ELF, mark compression by the name .zdebug_*, "ZLIB" and a big-endian size.
static void read_zdebug_header(struct object *object, struct section *section) {
    struct str suffix = section->name;
    if (section->compression != COMPRESSION_NONE || !str_trim_prefix(&suffix, STR(".zdebug_")) ||
        !str_starts_with(section->bytes, STR("ZLIB")))
        return;
    struct cursor size = cursor_at(section->bytes, 4, true);
    section->name = str_format(&object->arena, ".debug_%.*s", STR_ARG(str_take(suffix, 32)));
    section->compression = COMPRESSION_ZLIB;
    section->size = cursor_u64(&size);
    section->bytes = str_drop(section->bytes, size.pos);
}

static void read_debuglink(struct object *object) {
    const struct section *section = object_section(object, STR(".gnu_debuglink"));
    if (!section)
        return;
    struct cursor c = cursor_over(section->bytes, object->big_endian);
    struct str name = cursor_string(&c);
    cursor_seek(&c, (c.pos + 3) & ~(size_t)3);
    object->identity.debuglink_crc = cursor_u32(&c);
    if (!c.failed)
        object->identity.debuglink = str_copy(&object->arena, path_base_name(name));
}

static void survey_go_table(struct object *object) {
    struct identity *identity = &object->identity;
    object->has_go_table = go_table_is_present(object);
    if (!object->has_go_table)
        return;
    // Only ELF's own symbols have sizes, which make the table's needless.
    object->needs_go_symbols = identity->format != FORMAT_ELF || identity->symbols != SYMBOLS_ALL;
    identity->symbols = SYMBOLS_ALL;
    identity->has_lines = true;
}

static void survey_sections(struct object *object) {
    for (size_t i = 0; i < object->sections.count; i++) {
        struct section *section = &object->sections.items[i];
        read_zdebug_header(object, section);
        if (section->is_code)
            vec_push(&object->code, (struct span){section->address, section->address + section->size, i});
    }
    span_list_flatten(&object->code);
    if (object_section(object, STR(".debug_info")))
        object->identity.has_dwarf = object->identity.has_lines = true;
    read_debuglink(object);
    survey_go_table(object);
    object->identity.needs_pdb &= !object->identity.has_lines;
}

static enum object_status read_headers(struct object *object, size_t slice, enum object_trust trust,
                                       struct error *err) {
    if (!unpack(object, trust, err))
        return OBJECT_DAMAGED;
    object->reader = choose_reader(object->bytes, trust);
    if (!object->reader) {
        error_set(err, "not an ELF, Mach-O or PE file%s", trust == OBJECT_GIVEN ? ", nor a symbol map" : "");
        return OBJECT_UNRECOGNIZED;
    }
    if (!object->reader->open(object, slice, err) || !check_identity(&object->identity, err))
        return OBJECT_DAMAGED;
    survey_sections(object);
    return OBJECT_OPENED;
}

static enum object_status open_object(const char *path, struct mapped_file file, struct str bytes, size_t slice,
                                      enum object_trust trust, struct object **out, struct error *err) {
    struct object *object = memory_zeroed(1, sizeof *object);
    *object = (struct object){.file = file, .bytes = bytes, .slice_count = 1};
    object->path = str_copy(&object->arena, str_from(path)).data;
    enum object_status status = read_headers(object, slice, trust, err);
    if (status == OBJECT_OPENED) {
        *out = object;
    } else {
        error_prefix(err, "%s", path);
        object_close(object);
    }
    return status;
}

enum object_status object_open(const char *path, size_t slice, enum object_trust trust, struct object **out,
                               struct error *err) {
    struct mapped_file file;
    if (!mapped_file_init(&file, path, err))
        return OBJECT_UNREADABLE;
    return open_object(path, file, file.bytes, slice, trust, out, err);
}

enum object_status object_open_bytes(const char *name, struct str bytes, size_t slice, enum object_trust trust,
                                     struct object **out, struct error *err) {
    return open_object(name, (struct mapped_file){0}, bytes, slice, trust, out, err);
}

void object_close(struct object *object) {
    if (!object)
        return;
    if (object->reader && object->reader->close)
        object->reader->close(object);
    vec_deinit(&object->sections);
    vec_deinit(&object->code);
    buffer_deinit(&object->unpacked);
    mapped_file_deinit(&object->file);
    arena_deinit(&object->arena);
    free(object);
}

bool object_is_at(const char *path, enum object_trust trust) {
    struct object *object = NULL;
    struct error ignored;
    enum object_status status = object_open(path, 0, trust, &object, &ignored);
    object_close(object);
    return status == OBJECT_OPENED || status == OBJECT_DAMAGED;
}

const struct section *object_section(const struct object *object, struct str name) {
    vec_for (section, &object->sections)
        if (section->bytes.size && str_equal(section->name, name))
            return section;
    return NULL;
}

struct str object_code_around(const struct object *object, uint64_t address, uint64_t *start) {
    const struct span *span = spans_find(spans_of(&object->code), address);
    if (!span)
        return (struct str){0};
    const struct section *section = &object->sections.items[span->value];
    *start = span->start;
    return str_take(str_drop(section->bytes, span->start - section->address), span->end - span->start);
}

void object_read_symbols(struct object *object, symbol_list *out) {
    object->reader->read_symbols(object, out);
    if (object->needs_go_symbols)
        go_read_symbols(object, out);
}

bool object_changed(const struct object *object) {
    return object->file.bytes.size && mapped_file_changed(&object->file, object->path);
}
