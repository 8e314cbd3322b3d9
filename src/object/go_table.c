#include "object/go_table.h"

#include "base/limits.h"

#define MAGIC_1_16 0xfffffffaU
#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U

enum { PCDATA_INLINE_INDEXES = 2, FUNCDATA_INLINE_TREE = 3 };

// Indexes of the words of runtime.moduledata.
enum {
    MODULE_TABLE = 0,
    MODULE_ENTRY_COUNT = 17,
    MODULE_LAST_ADDRESS = 21,
    MODULE_TEXT = 22,
    MODULE_FUNCTION_DATA_1_18 = 38,
    MODULE_FUNCTION_DATA_1_20 = 40,
    MODULE_FUNCTION_DATA_1_27 = 43,
};

// PE has no sections of Go's own. There the record that `go version` prints lies near the start of the data.
bool go_table_is_present(const struct object *object) {
    static const char *const own_sections[] = {".gopclntab", ".go.buildinfo", ".go_buildinfo"};
    if (object->identity.kind == KIND_COMPANION)
        return false;
    for (size_t i = 0; i < COUNT_OF(own_sections); i++)
        if (object_section(object, str_from(own_sections[i])))
            return true;
    const struct section *data = object->identity.format == FORMAT_PE ? object_section(object, STR(".data")) : NULL;
    return data && str_contains(str_take(data->bytes, 64 << 10), STR("\xff Go buildinf:"));
}

static bool is_data(const struct section *section) {
    return section->address && !section->is_code && !str_starts_with(section->name, STR(".debug_"));
}

struct str go_bytes_from(const struct go_table *table, uint64_t address) {
    const struct span *span = spans_find(spans_of(&table->data), address);
    const struct section *section = span ? &table->object->sections.items[span->value] : NULL;
    return section ? str_drop(section->bytes, address - section->address) : (struct str){0};
}

static struct cursor cursor_in(const struct go_table *table, struct str bytes, uint64_t offset) {
    return cursor_at(bytes, offset, table->object->big_endian);
}

// In a position-independent ELF file, lld leaves a pointer 0 and puts its value in a relocation without a symbol.
static void read_relocations(struct go_table *table) {
    const struct section *section = object_section(table->object, STR(".rela.dyn"));
    if (!section)
        section = object_section(table->object, STR(".rela"));
    size_t width = table->object->address_size;
    struct cursor c = cursor_in(table, section ? section->bytes : (struct str){0}, 0);
    while (cursor_left(&c)) {
        uint64_t address = cursor_uint(&c, width), info = cursor_uint(&c, width), value = cursor_uint(&c, width);
        if (info >> (width == 8 ? 32 : 8) == 0)
            vec_push(&table->relocations, (struct span){address, address + 1, value});
    }
    span_list_flatten(&table->relocations);
}

// Apple's linker chains the pointers that the loader must slide. The low 36 bits are then an address, or an offset.
static uint64_t unchained(const struct object *object, uint64_t word) {
    uint64_t target = word & (((uint64_t)1 << 36) - 1), base = object->identity.segments[0].address;
    return target && target < base ? base + target : target;
}

static uint64_t pointer_at(const struct go_table *table, uint64_t address) {
    struct cursor c = cursor_in(table, go_bytes_from(table, address), 0);
    uint64_t word = cursor_uint(&c, table->object->address_size);
    if (table->object->identity.format == FORMAT_MACHO)
        return unchained(table->object, word);
    const struct span *relocation = word ? NULL : spans_find(spans_of(&table->relocations), address);
    return relocation ? relocation->value : word;
}

static bool read_header(struct go_table *table, uint64_t address) {
    struct str bytes = go_bytes_from(table, address);
    struct cursor c = cursor_in(table, bytes, 0);
    uint32_t magic = cursor_u32(&c);
    size_t width = table->object->address_size;
    table->layout = magic == MAGIC_1_16 ? GO_1_16 : magic == MAGIC_1_18 ? GO_1_18 : GO_1_20;
    if ((table->layout == GO_1_20 && magic != MAGIC_1_20) || cursor_u16(&c))
        return false;
    table->instruction_size = cursor_u8(&c);
    if (!table->instruction_size || cursor_u8(&c) != width)
        return false;
    uint64_t count = cursor_uint(&c, width);
    // The number of files; then the start of the code, which Go 1.26 leaves 0.
    cursor_take(&c, table->layout == GO_1_16 ? width : 2 * width);
    struct str *parts[] = {&table->names, &table->unit_files, &table->file_names, &table->values, &table->functions};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        *parts[i] = str_drop(bytes, cursor_uint(&c, width));
    table->functions_address = address + (bytes.size - table->functions.size);
    table->function_count = (size_t)count;
    return !c.failed && count && count < table->functions.size / 8;
}

uint64_t go_function_start(const struct go_table *table, size_t index) {
    if (table->layout == GO_1_16)
        return pointer_at(table, table->functions_address + 2 * (uint64_t)index * table->object->address_size);
    struct cursor c = cursor_in(table, table->functions, 8 * (uint64_t)index);
    return table->text + cursor_u32(&c);
}

static uint64_t module_pointer(const struct go_table *table, uint64_t module, size_t index) {
    return pointer_at(table, module + index * table->object->address_size);
}

// Go 1.27 moved the field, and kept the magic number. Its pointer leads to just after the functions' records,
// while earlier releases have a small count in that word.
static uint64_t find_function_data(const struct go_table *table, uint64_t module) {
    if (table->layout != GO_1_20)
        return module_pointer(table, module, MODULE_FUNCTION_DATA_1_18);
    uint64_t moved = module_pointer(table, module, MODULE_FUNCTION_DATA_1_27);
    bool has_moved = moved - table->functions_address < table->functions.size;
    return has_moved ? moved : module_pointer(table, module, MODULE_FUNCTION_DATA_1_20);
}

// The runtime's own record of the program points to the table, and alone says where Go's code starts: after
// an external link that is not the start of .text. No symbol leads to it in a stripped file. It is known by a slice
// of the table's entries, whose length and capacity are equal and, unlike pointers, plain in every format.
static bool find_module_in(struct go_table *table, const struct span *data, uint64_t *module) {
    size_t width = table->object->address_size;
    struct cursor c = cursor_in(table, str_take(go_bytes_from(table, data->start), data->end - data->start),
                                MODULE_ENTRY_COUNT * width);
    for (uint64_t length = cursor_uint(&c, width), capacity; cursor_left(&c); length = capacity) {
        capacity = cursor_uint(&c, width);
        if (length != capacity || length < 2 || length > UINT32_MAX)
            continue;
        *module = data->start + c.pos - (MODULE_ENTRY_COUNT + 2) * width;
        if (read_header(table, module_pointer(table, *module, MODULE_TABLE)) && table->function_count + 1 == length)
            return true;
    }
    return false;
}

static bool find_module(struct go_table *table, uint64_t *module) {
    static const char *const likely[] = {".go.module", ".go_module", ".noptrdata", ".data"};
    for (size_t i = 0; i < COUNT_OF(likely); i++)
        vec_for (data, &table->data)
            if (str_equal(table->object->sections.items[data->value].name, str_from(likely[i])) &&
                find_module_in(table, data, module))
                return true;
    return false;
}

bool go_table_init(struct go_table *table, const struct object *object, struct error *err) {
    *table = (struct go_table){.object = object};
    for (size_t i = 0; i < object->sections.count; i++) {
        const struct section *section = &object->sections.items[i];
        if (is_data(section))
            vec_push(&table->data, (struct span){section->address, section->address + section->bytes.size, i});
    }
    span_list_flatten(&table->data);
    read_relocations(table);
    uint64_t module;
    if (!find_module(table, &module))
        return error_set(err, "Go's table of functions is damaged, or older than Go 1.16");
    table->text = module_pointer(table, module, MODULE_TEXT);
    table->function_data = find_function_data(table, module);
    // An external linker may put stubs between the pieces of very large code, which shifts those that follow.
    if (go_function_start(table, table->function_count) != module_pointer(table, module, MODULE_LAST_ADDRESS))
        return error_set(err, "Go's code does not end where its table of functions says");
    return true;
}

void go_table_deinit(struct go_table *table) {
    vec_deinit(&table->data);
    vec_deinit(&table->relocations);
}

// After a function's record come the offsets of its tables of values, then the places of its other data.
static void read_inlining(const struct go_table *table, struct cursor *c, uint32_t table_count, uint8_t data_count,
                          struct go_function *out) {
    struct cursor tables =
        cursor_in(table, cursor_take(c, 4 * (uint64_t)table_count), 4 * (size_t)PCDATA_INLINE_INDEXES);
    out->inline_indexes = cursor_u32(&tables);
    if (data_count <= FUNCDATA_INLINE_TREE)
        return;
    if (table->layout == GO_1_16) {
        uint64_t width = table->object->address_size,
                 aligned = (table->functions_address + c->pos + width - 1) & -width;
        out->inline_tree = pointer_at(table, aligned + FUNCDATA_INLINE_TREE * width);
        return;
    }
    cursor_take(c, 4 * (size_t)FUNCDATA_INLINE_TREE);
    uint32_t offset = cursor_u32(c);
    out->inline_tree = offset == UINT32_MAX ? 0 : table->function_data + offset;
}

bool go_function_at(const struct go_table *table, size_t index, struct go_function *out) {
    size_t width = table->layout == GO_1_16 ? table->object->address_size : 4;
    *out = (struct go_function){.start = go_function_start(table, index), .end = go_function_start(table, index + 1)};
    struct cursor c = cursor_in(table, table->functions, (2 * (uint64_t)index + 1) * width);
    cursor_seek(&c, cursor_uint(&c, width));
    cursor_take(&c, width);  // Its start again.
    out->name = cursor_u32(&c);
    cursor_take(&c, 8);  // Its arguments' size and its deferred calls.
    out->stack_sizes = cursor_u32(&c);
    out->files = cursor_u32(&c);
    out->lines = cursor_u32(&c);
    uint32_t table_count = cursor_u32(&c);
    out->first_unit_file = cursor_u32(&c);
    out->start_line = table->layout == GO_1_20 ? cursor_u32(&c) : 0;
    cursor_take(&c, 3);  // Its kind and flags.
    read_inlining(table, &c, table_count, cursor_u8(&c), out);
    uint64_t code_start = 0;
    struct str code = object_code_around(table->object, out->start, &code_start);
    if (out->end > code_start + code.size)
        out->end = code_start + code.size;
    return !c.failed && out->start < out->end;
}

struct str go_string_at(struct str strings, uint32_t offset) {
    struct cursor c = cursor_over(str_take(str_drop(strings, offset), LIMIT_MANGLED_BYTES), false);
    return cursor_string(&c);
}

// Pairs of steps: the value's, with its sign in the lowest bit, and the address's. A later step of 0 ends them.
void go_read_values(const struct go_table *table, const struct go_function *function, uint32_t offset, span_list *out) {
    struct cursor c = cursor_at(table->values, offset, false);
    uint32_t value = UINT32_MAX;
    out->count = 0;
    uint64_t steps_left = offset ? function->end - function->start : 0;
    for (uint64_t at = function->start; steps_left && at < function->end; steps_left--) {
        uint32_t step = (uint32_t)cursor_uleb(&c);
        uint64_t size = (uint32_t)cursor_uleb(&c) * (uint64_t)table->instruction_size;
        if (c.failed || (!step && at != function->start))
            return;
        value += -(step & 1) ^ (step >> 1);
        size = size < function->end - at ? size : function->end - at;
        if (size && value <= INT32_MAX)
            vec_push(out, (struct span){at, at + size, value});
        at += size;
    }
}

// The table of stack sizes covers just the function, without the padding or the C code that may follow it.
void go_read_symbols(const struct object *object, symbol_list *out) {
    struct go_table table;
    struct error ignored;
    span_list sizes = {0};
    size_t count = go_table_init(&table, object, &ignored) ? table.function_count : 0;
    uint64_t covered = 0;
    for (size_t i = 0; i < count; i++) {
        struct go_function function;
        if (!go_function_at(&table, i, &function) || function.start < covered)
            continue;
        covered = function.end;
        go_read_values(&table, &function, function.stack_sizes, &sizes);
        struct str name = go_string_at(table.names, function.name);
        if (name.size && sizes.count)
            vec_push(out, (struct symbol){.address = function.start,
                                          .size = vec_last(&sizes)->end - function.start,
                                          .name = name.data});
    }
    vec_deinit(&sizes);
    go_table_deinit(&table);
}
