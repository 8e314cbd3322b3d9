#include "object/pe.h"

#include "base/limits.h"

enum { HEADER_POINTER_OFFSET = 0x3c, MAGIC_32 = 0x10b, MAGIC_64 = 0x20b, FILE_IS_DLL = 0x2000 };
enum { SECTION_HAS_CODE = 0x20, SECTION_EXECUTES = 0x20000000 };
enum { DEBUG_ENTRY_BYTES = 28, DEBUG_TYPE_CODEVIEW = 2 };

// A cursor after the signature, which has failed if there is none.
static struct cursor find_header(struct str bytes) {
    struct cursor c = cursor_at(bytes, HEADER_POINTER_OFFSET, false);
    cursor_seek(&c, cursor_u32(&c));
    if (!str_equal(cursor_take(&c, 4), STR("PE\0\0")))
        cursor_fail(&c);
    return c;
}

static bool recognizes(struct str bytes) {
    return str_starts_with(bytes, STR("MZ")) && !find_header(bytes).failed;
}

static enum machine machine_of(uint16_t machine) {
    static const uint16_t numbers[] = {
        [MACHINE_X86] = 0x14c, [MACHINE_X86_64] = 0x8664, [MACHINE_AARCH64] = 0xaa64, [MACHINE_ARM] = 0x1c4};
    for (enum machine known = MACHINE_X86; known < COUNT_OF(numbers); known++)
        if (numbers[known] == machine)
            return known;
    return MACHINE_OTHER;
}

struct str pe_bytes_from(const struct object *object, uint32_t rva) {
    const struct pe_state *state = pe_state_of(object);
    const struct span *span = spans_find(spans_of(&state->loaded), rva);
    if (!span)
        return (struct str){0};
    const struct section *section = &object->sections.items[span->value];
    return str_drop(section->bytes, state->image_base + rva - section->address);
}

struct str pe_directory_bytes(const struct object *object, enum pe_directory directory) {
    const struct pe_state *state = pe_state_of(object);
    return str_take(pe_bytes_from(object, state->directories[directory].rva), state->directories[directory].size);
}

// Gives the size of all headers, which are loaded too.
static bool read_optional_header(struct object *object, struct str bytes, uint32_t *headers_size) {
    struct pe_state *state = pe_state_of(object);
    struct cursor c = cursor_over(bytes, false);
    uint16_t magic = cursor_u16(&c);
    object->address_size = magic == MAGIC_64 ? 8 : 4;
    cursor_seek(&c, 32U - object->address_size);
    state->image_base = cursor_uint(&c, object->address_size);
    cursor_seek(&c, 60);
    *headers_size = cursor_u32(&c);
    cursor_seek(&c, magic == MAGIC_64 ? 108 : 92);
    for (uint32_t i = 0, count = cursor_u32(&c); i < count && i < PE_DIRECTORY_COUNT; i++) {
        state->directories[i].rva = cursor_u32(&c);
        state->directories[i].size = cursor_u32(&c);
    }
    return !c.failed && (magic == MAGIC_32 || magic == MAGIC_64) && state->image_base < UINT64_MAX / 2;
}

static void find_symbol_table(struct object *object, uint32_t offset, uint32_t count) {
    struct pe_state *state = pe_state_of(object);
    struct cursor c = cursor_at(offset ? object->bytes : (struct str){0}, offset, false);
    state->symbols = cursor_take(&c, (uint64_t)count * PE_SYMBOL_BYTES);
    struct str rest = str_drop(object->bytes, c.pos);
    state->names = str_to_last_nul(str_take(rest, cursor_u32(&c)));
}

// A name of over eight bytes stands in the string table, and the field says where: "/4".
static struct str section_name(const struct pe_state *state, struct str field) {
    struct str name = str_split(&field, '\0'), digits = name;
    uint64_t offset;
    if (!str_trim_prefix(&digits, STR("/")) || !str_parse_decimal(digits, &offset))
        return name;
    struct str rest = str_take(str_drop(state->names, offset), 256);
    return str_split(&rest, '\0');
}

static bool read_section(struct object *object, struct cursor *c, struct segment *out) {
    struct pe_state *state = pe_state_of(object);
    struct section section = {.name = section_name(state, cursor_take(c, 8))};
    uint32_t memory_size = cursor_u32(c), rva = cursor_u32(c), file_size = cursor_u32(c), offset = cursor_u32(c);
    cursor_take(c, 12);  // Relocations and line numbers, which an image does not use.
    section.is_code = cursor_u32(c) & (SECTION_HAS_CODE | SECTION_EXECUTES);
    section.address = state->image_base + rva;
    section.size = memory_size ? memory_size : file_size;
    uint64_t stored = !offset ? 0 : file_size < section.size ? file_size : section.size;  // The rest is padding.
    section.bytes = str_take(str_drop(object->bytes, offset), stored);
    *out = (struct segment){rva, section.address, section.size, section.size, section.is_code};
    object->identity.has_code |= section.is_code && section.bytes.size;
    vec_push(&state->loaded, (struct span){rva, rva + section.size, object->sections.count});
    vec_push(&object->sections, section);
    return !c->failed && section.bytes.size == stored;
}

static bool read_sections(struct object *object, struct cursor *c, size_t count, uint32_t headers_size,
                          struct error *err) {
    struct pe_state *state = pe_state_of(object);
    struct identity *identity = &object->identity;
    if (count >= LIMIT_SEGMENTS)
        return error_set(err, "it has more than %d sections", LIMIT_SEGMENTS - 1);
    struct segment *segments = arena_alloc(&object->arena, count + 1, sizeof *segments);
    identity->segments = segments;
    segments[identity->segment_count++] = (struct segment){0, state->image_base, headers_size, headers_size, false};
    for (size_t i = 0; i < count; i++) {
        if (!read_section(object, c, &segments[identity->segment_count]))
            return error_set(err, "the file is cut short: section %zu lies past its end", i + 1);
        identity->segment_count += segments[identity->segment_count].memory_size > 0;
    }
    span_list_flatten(&state->loaded);
    return true;
}

// The GUID's three leading numbers and the age are turned around, so that their hex reads as Windows prints them.
static struct str build_id_of(struct arena *arena, struct str guid_and_age) {
    static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15, 19, 18, 17, 16};
    char id[sizeof order];
    for (size_t i = 0; i < sizeof order; i++)
        id[i] = guid_and_age.data[order[i]];
    return str_copy(arena, (struct str){id, sizeof id});
}

static void read_codeview_record(struct object *object) {
    struct str entries = pe_directory_bytes(object, PE_DEBUG);
    for (; entries.size >= DEBUG_ENTRY_BYTES; entries = str_drop(entries, DEBUG_ENTRY_BYTES)) {
        struct cursor entry = cursor_at(entries, 12, false);
        uint32_t type = cursor_u32(&entry), size = cursor_u32(&entry);
        cursor_u32(&entry);  // Its RVA. It need not be loaded.
        struct cursor c = cursor_over(str_take(str_drop(object->bytes, cursor_u32(&entry)), size), false);
        struct str signature = cursor_take(&c, 4), guid_and_age = cursor_take(&c, 20);
        if (type != DEBUG_TYPE_CODEVIEW || c.failed || !str_equal(signature, STR("RSDS")))
            continue;
        object->identity.build_id = build_id_of(&object->arena, guid_and_age);
        // MinGW's linkers write the record only for its ID, and name no PDB.
        object->identity.needs_pdb = cursor_u8(&c) != 0;
        return;
    }
}

static bool open_pe(struct object *object, size_t slice, struct error *err) {
    (void)slice;
    struct pe_state *state = object->reader_state = arena_alloc(&object->arena, 1, sizeof *state);
    struct identity *identity = &object->identity;
    struct cursor c = find_header(object->bytes);
    identity->format = FORMAT_PE;
    identity->kind = KIND_MOVABLE;
    identity->machine = machine_of(cursor_u16(&c));
    uint16_t section_count = cursor_u16(&c);
    cursor_u32(&c);  // When it was linked.
    uint32_t symbols_offset = cursor_u32(&c), symbol_count = cursor_u32(&c), headers_size;
    uint16_t optional_size = cursor_u16(&c);
    identity->is_program = !(cursor_u16(&c) & FILE_IS_DLL);
    if (!read_optional_header(object, cursor_take(&c, optional_size), &headers_size))
        return error_set(err, "its PE header is damaged or cut short");
    find_symbol_table(object, symbols_offset, symbol_count);
    if (symbol_count && symbols_offset && !state->symbols.size)
        return error_set(err, "the file is cut short: its symbol table lies past its end");
    if (!read_sections(object, &c, section_count, headers_size, err))
        return false;
    read_codeview_record(object);
    if (state->symbols.size)
        identity->symbols = SYMBOLS_ALL;
    else if (pe_directory_bytes(object, PE_EXPORTS).size)
        identity->symbols = SYMBOLS_EXPORTED;
    return true;
}

static void close_pe(struct object *object) {
    vec_deinit(&pe_state_of(object)->loaded);
}

const struct object_reader pe_reader = {
    .recognizes = recognizes, .open = open_pe, .read_symbols = pe_read_symbols, .close = close_pe};
