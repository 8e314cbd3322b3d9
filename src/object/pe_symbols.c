// Neither COFF's symbols nor exports have sizes. The unwinder's table, .pdata, has the extent of each function
// that uses the stack, on x86-64 and AArch64.
#include "base/limits.h"
#include "object/pe.h"

enum { CLASS_EXTERNAL = 2, CLASS_STATIC = 3, TYPE_FUNCTION = 0x20, IMPORT_STUB_BYTES = 6 };

// AArch64 counts a function's instructions in the entry itself, or in the record to which it points.
static uint32_t aarch64_function_size(const struct object *object, uint32_t unwind) {
    if (unwind & 3)
        return 4 * (unwind >> 2 & 0x7ff);
    struct cursor record = cursor_over(pe_bytes_from(object, unwind), false);
    return 4 * (cursor_u32(&record) & 0x3ffff);
}

static span_list read_extents(const struct object *object) {
    enum machine machine = object->identity.machine;
    uint64_t base = pe_state_of(object)->image_base;
    struct cursor c = cursor_over(pe_directory_bytes(object, PE_EXCEPTIONS), false);
    span_list extents = {0};
    while (cursor_left(&c) >= 8 && (machine == MACHINE_X86_64 || machine == MACHINE_AARCH64)) {
        uint64_t start = cursor_u32(&c), end = cursor_u32(&c);
        if (machine == MACHINE_X86_64)
            cursor_u32(&c);  // How to unwind it.
        else
            end = start + aarch64_function_size(object, (uint32_t)end);
        vec_push(&extents, (struct span){base + start, base + end, extents.count});
    }
    span_list_flatten(&extents);
    return extents;
}

// A call to another DLL goes through `jmp *address`.
static void mark_import_stub(const struct object *object, struct symbol *symbol) {
    uint64_t start = 0;
    struct str code = object_code_around(object, symbol->address, &start);
    enum machine machine = object->identity.machine;
    symbol->is_stub = (machine == MACHINE_X86 || machine == MACHINE_X86_64) &&
                      str_starts_with(str_drop(code, symbol->address - start), STR("\xff\x25"));
    if (symbol->is_stub)
        symbol->size = IMPORT_STUB_BYTES;
}

// A long name stands in the string table, and the field then holds four zeros and its offset.
static const char *coff_name(struct object *object, struct str field) {
    const struct pe_state *state = pe_state_of(object);
    struct cursor c = cursor_over(field, false);
    uint32_t head = cursor_u32(&c), offset = cursor_u32(&c);
    const char *name = head ? str_copy(&object->arena, field).data : str_drop(state->names, offset).data;
    if (!name)
        return "";
    return name + (object->identity.machine == MACHINE_X86 && name[0] == '_');
}

// GNU ld keeps the lists of constructors at the end of .text.
static bool is_linker_marker(const char *name) {
    struct str text = {name, strnlen(name, 32)};
    return str_ends_with(text, STR("TOR_LIST__")) || str_ends_with(text, STR("etext"));
}

static void read_coff_symbols(struct object *object, struct spans extents, symbol_list *out) {
    struct cursor c = cursor_over(pe_state_of(object)->symbols, false);
    while (cursor_left(&c)) {
        struct str name_field = cursor_take(&c, 8);
        uint32_t offset = cursor_u32(&c);
        uint16_t number = cursor_u16(&c), type = cursor_u16(&c);
        uint8_t class = cursor_u8(&c);
        cursor_take(&c, (uint64_t)cursor_u8(&c) * PE_SYMBOL_BYTES);
        // Assembly leaves the type out. What is static and has none is a label or a section's name.
        bool is_function = class == CLASS_EXTERNAL || (class == CLASS_STATIC && type == TYPE_FUNCTION);
        if (c.failed || !is_function || !number || number > object->sections.count)
            continue;
        const struct section *section = &object->sections.items[number - 1];
        if (!section->is_code || offset >= section->size)
            continue;
        struct symbol symbol = {.address = section->address + offset,
                                .name = coff_name(object, name_field),
                                .binding = class == CLASS_EXTERNAL ? BINDING_GLOBAL : BINDING_LOCAL};
        symbol.limit = spans_next_start(extents, symbol.address, section->address + section->size);
        mark_import_stub(object, &symbol);
        if (symbol.name[0] && (type == TYPE_FUNCTION || !is_linker_marker(symbol.name)))
            vec_push(out, symbol);
    }
}

// Unnamed functions lie between the exported ones, so one that .pdata does not bound names only its own address.
static void read_exports(struct object *object, struct spans extents, symbol_list *out) {
    const struct pe_state *state = pe_state_of(object);
    struct cursor header = cursor_at(pe_directory_bytes(object, PE_EXPORTS), 24, false);
    uint32_t count = cursor_u32(&header);
    struct str addresses = pe_bytes_from(object, cursor_u32(&header));
    struct cursor names = cursor_over(pe_bytes_from(object, cursor_u32(&header)), false);
    struct cursor indexes = cursor_over(pe_bytes_from(object, cursor_u32(&header)), false);
    for (; count && !header.failed && cursor_left(&names) && cursor_left(&indexes); count--) {
        struct cursor text =
            cursor_over(str_take(pe_bytes_from(object, cursor_u32(&names)), LIMIT_MANGLED_BYTES), false);
        struct cursor entry = cursor_at(addresses, 4 * (uint64_t)cursor_u16(&indexes), false);
        uint32_t rva = cursor_u32(&entry);
        // An address inside the directory is the name of another DLL's function.
        bool is_forwarded = rva - state->directories[PE_EXPORTS].rva < state->directories[PE_EXPORTS].size;
        struct str name = cursor_string(&text);
        struct symbol symbol = {.address = state->image_base + rva, .name = name.data};
        if (!name.size || is_forwarded || !spans_find(spans_of(&object->code), symbol.address))
            continue;
        const struct span *extent = spans_find(extents, symbol.address);
        symbol.size = extent && extent->start == symbol.address ? extent->end - extent->start : 0;
        symbol.limit = symbol.address + 1;
        vec_push(out, symbol);
    }
}

void pe_read_symbols(struct object *object, symbol_list *out) {
    span_list extents = read_extents(object);
    size_t before = out->count;
    read_coff_symbols(object, spans_of(&extents), out);
    if (out->count == before)
        read_exports(object, spans_of(&extents), out);
    vec_deinit(&extents);
}
