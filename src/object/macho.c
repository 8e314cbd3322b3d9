#include "object/macho.h"

#define MAGIC_32 0xfeedfaceU
#define MAGIC_64 0xfeedfacfU
#define MAGIC_UNIVERSAL 0xcafebabeU
#define MAGIC_UNIVERSAL_64 0xcafebabfU
#define SECTION_HAS_INSTRUCTIONS 0x80000400U

enum { MOST_SLICES = 44 };  // A Java class has the same magic number, and then a version of at least 45.
enum { CPU_X86 = 7, CPU_ARM = 12, CPU_X86_64 = 0x1000007, CPU_ARM64 = 0x100000c };
enum { FILE_OBJECT = 1, FILE_EXECUTABLE = 2, FILE_DSYM = 10 };
enum { LC_SEGMENT = 1, LC_SYMTAB = 2, LC_DYSYMTAB = 11, LC_SEGMENT_64 = 25, LC_UUID = 27, LC_FUNCTION_STARTS = 38 };
enum { SECTION_ZEROS = 1, SECTION_STUBS = 8, SECTION_LARGE_ZEROS = 12, SECTION_THREAD_ZEROS = 18 };
enum { PROTECTION_EXECUTE = 4, NAME_BYTES = 16, UUID_BYTES = 16 };

struct loader {
    struct object *object;
    struct macho_state *state;
    VEC(struct segment) segments;
    bool has_local_range;
    uint32_t first_local, local_count;
    bool is_cut_short;
};

// 0 unless the file is universal.
static size_t count_slices(struct str bytes) {
    struct cursor c = cursor_over(bytes, true);
    uint32_t magic = cursor_u32(&c), count = cursor_u32(&c);
    return (magic == MAGIC_UNIVERSAL || magic == MAGIC_UNIVERSAL_64) && count <= MOST_SLICES ? count : 0;
}

// Empty if it lies past the end of the file.
static struct str slice_at(struct str bytes, size_t index, uint32_t *cpu) {
    struct cursor c = cursor_over(bytes, true);
    size_t width = cursor_u32(&c) == MAGIC_UNIVERSAL_64 ? 8 : 4;
    cursor_seek(&c, 8 + index * (width == 8 ? 32 : 20));
    *cpu = cursor_u32(&c);
    cursor_u32(&c);  // The subtype.
    uint64_t offset = cursor_uint(&c, width), size = cursor_uint(&c, width);
    cursor_seek(&c, offset);
    return cursor_take(&c, size);
}

struct str macho_slice_for_cpu(struct str bytes, uint32_t cpu) {
    for (size_t i = 0; i < count_slices(bytes); i++) {
        uint32_t found;
        struct str slice = slice_at(bytes, i, &found);
        if (found == cpu)
            return slice;
    }
    return bytes;
}

static bool is_thin(struct str bytes) {
    struct cursor c = cursor_over(bytes, false);
    uint32_t magic = cursor_u32(&c);
    return magic == MAGIC_32 || magic == MAGIC_64;
}

static bool recognizes(struct str bytes) {
    uint32_t cpu;
    return is_thin(bytes) || (count_slices(bytes) && !str_starts_with(slice_at(bytes, 0, &cpu), STR("!<arch>")));
}

static enum machine machine_of(uint32_t cpu) {
    switch (cpu) {
    case CPU_X86:
        return MACHINE_X86;
    case CPU_X86_64:
        return MACHINE_X86_64;
    case CPU_ARM64:
        return MACHINE_AARCH64;
    case CPU_ARM:
        return MACHINE_ARM;
    default:
        return MACHINE_OTHER;
    }
}

static struct str bytes_at(struct loader *loader, uint64_t offset, uint64_t size) {
    struct str bytes = str_take(str_drop(loader->object->bytes, offset), size);
    loader->is_cut_short |= bytes.size != size;
    return bytes;
}

static struct str read_name(struct cursor *c) {
    struct str field = cursor_take(c, NAME_BYTES);
    return str_split(&field, '\0');
}

// __debug_info becomes .debug_info, and a name that did not fit its field gets its end back.
static struct str elf_name_of(struct arena *arena, struct str name) {
    static const char *const long_names[] = {"debug_str_offsets", "zdebug_str_offsets", "zdebug_line_str",
                                             "zdebug_rnglists"};
    bool may_be_cut = name.size == NAME_BYTES;
    if (!str_trim_prefix(&name, STR("__")))
        return name;
    for (size_t i = 0; may_be_cut && i < COUNT_OF(long_names); i++)
        if (str_starts_with(str_from(long_names[i]), name))
            name = str_from(long_names[i]);
    return str_format(arena, ".%.*s", STR_ARG(name));
}

static void read_section(struct loader *loader, struct cursor *c) {
    struct object *object = loader->object;
    struct section section = {.name = elf_name_of(&object->arena, read_name(c))};
    bool is_debug = str_equal(read_name(c), STR("__DWARF"));
    uint64_t address = cursor_uint(c, object->address_size);
    section.address = is_debug ? 0 : address;
    section.size = cursor_uint(c, object->address_size);
    uint32_t offset = cursor_u32(c);
    cursor_take(c, 12);  // Alignment and relocations.
    uint32_t flags = cursor_u32(c), type = flags & 0xff;
    struct macho_stubs stubs = {.section = object->sections.count, .first_indirect = cursor_u32(c)};
    stubs.stub_size = cursor_u32(c);
    cursor_take(c, object->address_size - 4U);
    section.is_code = (flags & SECTION_HAS_INSTRUCTIONS) || type == SECTION_STUBS;
    bool is_zeros = type == SECTION_ZEROS || type == SECTION_LARGE_ZEROS || type == SECTION_THREAD_ZEROS;
    // A dSYM repeats the binary's section headers without their bytes.
    if (offset && !is_zeros && (is_debug || loader->state->file_type != FILE_DSYM))
        section.bytes = bytes_at(loader, offset, section.size);
    if (type == SECTION_STUBS && stubs.stub_size)
        vec_push(&loader->state->stubs, stubs);
    object->identity.has_code |= section.is_code && section.bytes.size;
    vec_push(&object->sections, section);
}

static void read_segment(struct loader *loader, struct cursor *c) {
    size_t width = loader->object->address_size;
    struct str name = read_name(c);
    struct segment segment = {.address = cursor_uint(c, width)};
    segment.memory_size = cursor_uint(c, width);
    segment.offset = cursor_uint(c, width);
    segment.file_size = cursor_uint(c, width);
    cursor_u32(c);  // The most that it may be allowed.
    uint32_t protection = cursor_u32(c), section_count = cursor_u32(c);
    cursor_u32(c);  // Flags.
    segment.is_code = protection & PROTECTION_EXECUTE;
    if (str_equal(name, STR("__TEXT"))) {
        loader->state->text_address = segment.address;
        if (loader->state->file_type == FILE_DSYM)
            segment = (struct segment){0, segment.address, segment.memory_size, segment.memory_size, true};
    }
    // __PAGEZERO only reserves addresses.
    if (protection && segment.memory_size && !str_equal(name, STR("__DWARF")))
        vec_push(&loader->segments, segment);
    for (; section_count && !c->failed; section_count--)
        read_section(loader, c);
}

// A file offset and a count of items, as load commands point to their tables.
static struct str read_table(struct loader *loader, struct cursor *c, uint64_t item_size) {
    uint32_t offset = cursor_u32(c);
    return bytes_at(loader, offset, cursor_u32(c) * item_size);
}

static void read_command(struct loader *loader, uint32_t command, struct cursor *c) {
    struct macho_state *state = loader->state;
    switch (command) {
    case LC_SEGMENT:
    case LC_SEGMENT_64:
        read_segment(loader, c);
        break;
    case LC_UUID:
        loader->object->identity.build_id = cursor_take(c, UUID_BYTES);
        break;
    case LC_SYMTAB:
        state->symbols = read_table(loader, c, 8U + loader->object->address_size);
        state->names = read_table(loader, c, 1);
        break;
    case LC_DYSYMTAB:
        loader->has_local_range = true;
        loader->first_local = cursor_u32(c);
        loader->local_count = cursor_u32(c);
        cursor_take(c, 40);  // The other ranges of symbols, and three obsolete tables.
        state->indirect_symbols = read_table(loader, c, 4);
        break;
    case LC_FUNCTION_STARTS:
        state->function_starts = read_table(loader, c, 1);
        break;
    default:
        break;
    }
}

static bool read_commands(struct loader *loader, struct error *err) {
    struct object *object = loader->object;
    struct cursor header = cursor_over(object->bytes, false);
    object->address_size = cursor_u32(&header) == MAGIC_64 ? 8 : 4;
    loader->state->cpu = cursor_u32(&header);
    cursor_u32(&header);  // The subtype.
    loader->state->file_type = cursor_u32(&header);
    uint32_t count = cursor_u32(&header), size = cursor_u32(&header);
    cursor_take(&header, object->address_size);  // Flags and padding.
    struct cursor commands = cursor_over(cursor_take(&header, size), false);
    if (header.failed)
        return error_set(err, "the file is cut short: its load commands lie past its end");
    for (uint32_t i = 0; i < count; i++) {
        uint32_t command = cursor_u32(&commands);
        struct cursor c = cursor_over(cursor_take(&commands, (uint64_t)cursor_u32(&commands) - 8), false);
        read_command(loader, command, &c);
        if (commands.failed || c.failed)
            return error_set(err, "load command %u is damaged", i);
        if (loader->is_cut_short)
            return error_set(err, "the file is cut short: load command %u points past its end", i);
    }
    return true;
}

// `strip` removes the local symbols and the debug map, and may leave a marker in their place.
static void survey_symbols(const struct loader *loader) {
    struct object *object = loader->object;
    size_t count = macho_symbol_count(object), end = (size_t)loader->first_local + loader->local_count;
    bool is_complete = !loader->has_local_range || loader->state->file_type == FILE_DSYM;
    for (size_t i = loader->first_local; i < end && i < count && !loader->state->has_debug_map; i++) {
        struct macho_symbol symbol = macho_symbol_at(object, i);
        loader->state->has_debug_map = symbol.type == MACHO_STAB_OBJECT;
        is_complete |= loader->state->has_debug_map || macho_code_section_of(object, &symbol);
    }
    loader->state->lists_every_function = is_complete;
    object->identity.symbols = !count ? SYMBOLS_NONE : is_complete ? SYMBOLS_ALL : SYMBOLS_EXPORTED;
    object->identity.has_lines = loader->state->has_debug_map;
}

static bool choose_slice(struct object *object, size_t slice, struct error *err) {
    size_t count = count_slices(object->bytes);
    if (!count)
        return true;
    uint32_t cpu;
    object->slice_count = count;
    object->bytes = slice_at(object->bytes, slice, &cpu);
    return (slice < count && is_thin(object->bytes)) ||
           error_set(err, "slice %zu of the universal file is damaged or cut short", slice);
}

static bool open_macho(struct object *object, size_t slice, struct error *err) {
    struct macho_state *state = object->reader_state = arena_alloc(&object->arena, 1, sizeof *state);
    struct loader loader = {.object = object, .state = state};
    bool is_whole = choose_slice(object, slice, err) && read_commands(&loader, err);
    struct identity *identity = &object->identity;
    identity->format = FORMAT_MACHO;
    identity->machine = machine_of(state->cpu);
    identity->kind = state->file_type == FILE_OBJECT || !loader.segments.count ? KIND_COMPANION : KIND_MOVABLE;
    // A dSYM does not say what it belongs to, but only a program leaves room for __PAGEZERO.
    identity->is_program =
        state->file_type == FILE_EXECUTABLE || (state->file_type == FILE_DSYM && state->text_address);
    identity->build_id = str_copy(&object->arena, identity->build_id);
    identity->segments =
        arena_copy(&object->arena, loader.segments.items, loader.segments.count * sizeof(struct segment));
    identity->segment_count = loader.segments.count;
    vec_deinit(&loader.segments);
    state->names = str_to_last_nul(state->names);
    if (is_whole)
        survey_symbols(&loader);
    return is_whole;
}

static void close_macho(struct object *object) {
    vec_deinit(&macho_state_of(object)->stubs);
}

const struct object_reader macho_reader = {
    .recognizes = recognizes, .open = open_macho, .read_symbols = macho_read_symbols, .close = close_macho};
