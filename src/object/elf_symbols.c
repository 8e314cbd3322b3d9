// ELF's symbol tables: .symtab, .dynsym, and the one that MiniDebugInfo packs into .gnu_debugdata.
#include "base/limits.h"
#include "object/elf.h"

static Elf_Data *extended_indexes_of(Elf *elf, size_t table) {
    GElf_Shdr header;
    for (Elf_Scn *handle = NULL; (handle = elf_nextscn(elf, handle));)
        if (gelf_getshdr(handle, &header) && header.sh_type == SHT_SYMTAB_SHNDX && header.sh_link == table)
            return elf_getdata(handle, NULL);
    return NULL;
}

struct elf_symbols elf_symbols_in(const struct object *object, size_t section) {
    Elf *elf = elf_state_of(object)->elf;
    Elf_Scn *handle = section ? elf_getscn(elf, section) : NULL;
    GElf_Shdr header;
    struct elf_symbols table = {.entries = handle ? elf_getdata(handle, NULL) : NULL};
    if (!table.entries || table.entries->d_type != ELF_T_SYM || !table.entries->d_buf ||
        !gelf_getshdr(handle, &header) || header.sh_link >= object->sections.count)
        return (struct elf_symbols){0};
    table.count = table.entries->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT);
    table.names = str_to_last_nul(object->sections.items[header.sh_link].bytes);
    if (object->sections.count >= SHN_LORESERVE)
        table.extended_indexes = extended_indexes_of(elf, section);
    return table;
}

const char *elf_symbol_at(const struct object *object, const struct elf_symbols *table, size_t index, GElf_Sym *symbol,
                          size_t *section) {
    Elf32_Word extended = 0;
    if (index >= table->count ||
        !gelf_getsymshndx(table->entries, table->extended_indexes, (int)index, symbol, &extended) ||
        symbol->st_name >= table->names.size)
        return NULL;
    *section = symbol->st_shndx == SHN_XINDEX ? extended : symbol->st_shndx < SHN_LORESERVE ? symbol->st_shndx : 0;
    if (*section >= object->sections.count)
        *section = 0;
    if (*section && elf_state_of(object)->header.e_type == ET_REL)
        symbol->st_value += object->sections.items[*section].address;
    return table->names.data + symbol->st_name;
}

// Assembly often leaves a function's type unstated. What is local and has no size is then a label inside a function,
// or a marker such as $x.
static bool is_function(const GElf_Sym *symbol) {
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_NOTYPE && (symbol->st_size || GELF_ST_BIND(symbol->st_info) != STB_LOCAL));
}

// The linker defines these at the edges of code, and they would name whatever happens to follow.
static bool is_boundary_marker(const GElf_Sym *symbol, const char *name) {
    static const char *const prefixes[] = {"__start_", "__stop_"};
    static const char *const suffixes[] = {"_start", "_end", "_begin", "_text", "stext", "etext", "inittext"};
    if (GELF_ST_TYPE(symbol->st_info) != STT_NOTYPE || symbol->st_size || strcmp(name, "_start") == 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (str_starts_with(str_from(name), str_from(prefixes[i])))
            return true;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (str_ends_with(str_from(name), str_from(suffixes[i])))
            return true;
    return false;
}

static enum symbol_binding binding_of(const GElf_Sym *symbol) {
    unsigned binding = GELF_ST_BIND(symbol->st_info);
    return binding == STB_LOCAL ? BINDING_LOCAL : binding == STB_WEAK ? BINDING_WEAK : BINDING_GLOBAL;
}

// `is_complete` says that the table lists every function, so that one without a size ends where the next begins.
static void read_table(struct object *object, size_t table_section, bool is_complete, symbol_list *out) {
    struct elf_symbols table = elf_symbols_in(object, table_section);
    vec_reserve(out, table.count);
    for (size_t i = 1; i < table.count; i++) {
        GElf_Sym entry;
        size_t index;
        const char *name = elf_symbol_at(object, &table, i, &entry, &index);
        if (!name || !entry.st_name || !index || !is_function(&entry) || is_boundary_marker(&entry, name))
            continue;
        const struct section *section = &object->sections.items[index];
        uint64_t address = entry.st_value;
        if (object->identity.machine == MACHINE_ARM)
            address &= ~(uint64_t)1;  // The low bit marks Thumb code.
        if (section->is_code && address - section->address < section->size)
            vec_push(out, (struct symbol){.address = address,
                                          .size = entry.st_size,
                                          .limit = is_complete ? section->address + section->size : address + 1,
                                          .name = name,
                                          .binding = binding_of(&entry)});
    }
}

static void read_mini_debuginfo(struct object *object, symbol_list *out) {
    struct elf_state *state = elf_state_of(object);
    const struct section *section = object_section(object, STR(".gnu_debugdata"));
    struct error ignored;
    if (section && !state->mini_debuginfo &&
        decompress(COMPRESSION_XZ, section->bytes, LIMIT_PACKED_FILE_BYTES, &state->mini_debuginfo_bytes, &ignored))
        object_open_bytes(object->path, buffer_view(&state->mini_debuginfo_bytes), 0, OBJECT_FOUND,
                          &state->mini_debuginfo, &ignored);
    if (state->mini_debuginfo && state->mini_debuginfo->reader == &elf_reader)
        read_table(state->mini_debuginfo, elf_state_of(state->mini_debuginfo)->symtab, true, out);
}

void elf_read_symbols(struct object *object, symbol_list *out) {
    const struct elf_state *state = elf_state_of(object);
    read_table(object, state->symtab, true, out);
    // .symtab repeats .dynsym, unless it was thinned out.
    if (out->count < elf_symbols_in(object, state->dynsym).count)
        read_table(object, state->dynsym, false, out);
    if (!state->symtab)
        read_mini_debuginfo(object, out);
    elf_read_plt_stubs(object, out);
}

void elf_find_kernel_anchors(struct object *object) {
    struct identity *identity = &object->identity;
    struct elf_symbols table = elf_symbols_in(object, elf_state_of(object)->symtab);
    // Global symbols come last.
    for (size_t i = table.count; i-- > 1 && !(identity->kernel_text && identity->kernel_stext);) {
        GElf_Sym entry;
        size_t section;
        const char *name = elf_symbol_at(object, &table, i, &entry, &section);
        if (!name || GELF_ST_TYPE(entry.st_info) != STT_NOTYPE)
            continue;
        if (strcmp(name, "_text") == 0)
            identity->kernel_text = entry.st_value;
        if (strcmp(name, "_stext") == 0)
            identity->kernel_stext = entry.st_value;
    }
}
