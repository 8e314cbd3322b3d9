#include "object/object.h"

#include "base/limits.h"
#include "object/elf.h"

static const struct object_reader *const binary_readers[] = {&elf_reader};

static const struct object_reader *choose_reader(struct str bytes, enum object_trust trust) {
    (void)trust;
    for (size_t i = 0; i < COUNT_OF(binary_readers); i++)
        if (binary_readers[i]->recognizes(bytes))
            return binary_readers[i];
    return NULL;
}

// Distributions compress kernel modules. Other archives on a search path are not worth inflating.
static bool unpack_module(struct object *object, struct error *err) {
    enum compression format = compression_of(object->bytes);
    if (format == COMPRESSION_NONE || !str_contains(path_base_name(str_from(object->path)), STR(".ko.")))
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

static void survey_sections(struct object *object) {
    for (size_t i = 0; i < object->sections.count; i++) {
        const struct section *section = &object->sections.items[i];
        if (section->is_code)
            vec_push(&object->code, (struct span){section->address, section->address + section->size, i});
    }
    span_list_flatten(&object->code);
    if (object_section(object, STR(".debug_info")))
        object->identity.has_dwarf = object->identity.has_lines = true;
}

static enum object_status read_headers(struct object *object, size_t slice, enum object_trust trust,
                                       struct error *err) {
    if (!unpack_module(object, err))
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
}

bool object_changed(const struct object *object) {
    return object->file.bytes.size && mapped_file_changed(&object->file, object->path);
}
