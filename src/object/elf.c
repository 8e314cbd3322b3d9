#include "object/elf.h"

#include "base/limits.h"

enum { NOTE_GO_BUILD_ID = 4, COMPRESSION_TYPE_ZSTD = 2 };

static bool recognizes(struct str bytes) {
    return str_starts_with(bytes, STR(ELFMAG));
}

static enum machine machine_of(GElf_Half machine) {
    switch (machine) {
    case EM_386:
        return MACHINE_X86;
    case EM_X86_64:
        return MACHINE_X86_64;
    case EM_AARCH64:
        return MACHINE_AARCH64;
    case EM_ARM:
        return MACHINE_ARM;
    default:
        return MACHINE_OTHER;
    }
}

static void read_notes(struct object *object, Elf_Data *notes) {
    GElf_Nhdr note;
    size_t name_at, value_at;
    for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name_at, &value_at));) {
        struct str name = {(const char *)notes->d_buf + name_at, note.n_namesz};
        struct str value = {(const char *)notes->d_buf + value_at, note.n_descsz};
        struct identity *identity = &object->identity;
        if (note.n_type == NT_GNU_BUILD_ID && str_equal(name, STR("GNU\0")) && !identity->build_id.size)
            identity->build_id = str_copy(&object->arena, value);
        if (note.n_type == NOTE_GO_BUILD_ID && str_starts_with(name, STR("Go\0")))
            identity->go_build_id = str_copy(&object->arena, value);
    }
}

static void read_compression(struct object *object, Elf_Scn *handle, const GElf_Shdr *header, struct section *section) {
    GElf_Chdr compressed;
    if ((header->sh_flags & SHF_COMPRESSED) && gelf_getchdr(handle, &compressed)) {
        section->compression = compressed.ch_type == COMPRESSION_TYPE_ZSTD ? COMPRESSION_ZSTD : COMPRESSION_ZLIB;
        section->size = compressed.ch_size;
        section->bytes = str_drop(section->bytes, gelf_fsize(elf_state_of(object)->elf, ELF_T_CHDR, 1, EV_CURRENT));
    }
}

static bool read_section(struct object *object, size_t index, size_t names, struct error *err) {
    struct elf_state *state = elf_state_of(object);
    Elf_Scn *handle = elf_getscn(state->elf, index);
    GElf_Shdr header;
    if (!handle || !gelf_getshdr(handle, &header))
        return error_set(err, "section %zu: %s", index, elf_errmsg(-1));
    const char *name = elf_strptr(state->elf, names, header.sh_name);
    struct section section = {.name = {name, name ? strnlen(name, 256) : 0},
                              .address = header.sh_addr,
                              .size = header.sh_size,
                              .is_code = (header.sh_flags & SHF_EXECINSTR) && (header.sh_flags & SHF_ALLOC)};
    if (header.sh_type != SHT_NOBITS && header.sh_type != SHT_NULL) {
        section.bytes = str_take(str_drop(object->bytes, header.sh_offset), header.sh_size);
        if (section.bytes.size != header.sh_size)
            return error_set(err, "the file is cut short: section %zu lies past its end", index);
        read_compression(object, handle, &header, &section);
    }
    vec_push(&object->sections, section);
    object->identity.has_code |= section.is_code && section.bytes.size;
    if (header.sh_type == SHT_NOTE)
        read_notes(object, elf_getdata(handle, NULL));
    if (header.sh_type == SHT_SYMTAB)
        state->symtab = index;
    if (header.sh_type == SHT_DYNSYM)
        state->dynsym = index;
    return true;
}

static bool read_sections(struct object *object, struct error *err) {
    struct elf_state *state = elf_state_of(object);
    size_t count, names;
    if (elf_getshdrnum(state->elf, &count))
        return error_set(err, "section table: %s", elf_errmsg(-1));
    if (!count)
        return !state->header.e_shnum || error_set(err, "the file is cut short: its section table lies past its end");
    if (elf_getshdrstrndx(state->elf, &names))
        return error_set(err, "section table: %s", elf_errmsg(-1));
    for (size_t index = 0; index < count; index++)
        if (!read_section(object, index, names, err))
            return false;
    return true;
}

static void use_segment_as_section(struct object *object, const GElf_Phdr *header) {
    struct str bytes = str_take(str_drop(object->bytes, header->p_offset), header->p_filesz);
    vec_push(&object->sections,
             (struct section){.address = header->p_vaddr, .size = bytes.size, .bytes = bytes, .is_code = true});
    object->identity.has_code |= bytes.size > 0;
}

static bool read_segments(struct object *object, struct error *err) {
    Elf *elf = elf_state_of(object)->elf;
    struct identity *identity = &object->identity;
    size_t count;
    if (elf_getphdrnum(elf, &count) || count > LIMIT_SEGMENTS)
        return error_set(err, "its program headers are damaged");
    struct segment *segments = arena_alloc(&object->arena, count, sizeof *segments);
    identity->segments = segments;
    bool has_sections = object->sections.count > 0;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(elf, (int)i, &header))
            return error_set(err, "program header %zu: %s", i, elf_errmsg(-1));
        bool is_code = header.p_flags & PF_X;
        if (header.p_type == PT_LOAD && header.p_memsz)
            segments[identity->segment_count++] =
                (struct segment){header.p_offset, header.p_vaddr, header.p_filesz, header.p_memsz, is_code};
        if (header.p_type == PT_LOAD && is_code && !has_sections)
            use_segment_as_section(object, &header);
        // Sections come first, because some linkers misstate the alignment of the notes in a segment.
        if (header.p_type == PT_NOTE && !identity->build_id.size)
            read_notes(object, elf_getdata_rawchunk(elf, (int64_t)header.p_offset, header.p_filesz,
                                                    header.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR));
        identity->is_program |= header.p_type == PT_INTERP;
    }
    return true;
}

// Also one whose bytes a debug-only file leaves out.
static bool names_section(const struct object *object, struct str name) {
    vec_for (section, &object->sections)
        if (str_equal(section->name, name))
            return true;
    return false;
}

static enum object_kind kind_of(const struct object *object) {
    GElf_Half type = elf_state_of(object)->header.e_type;
    if (type == ET_REL)
        return names_section(object, STR(".gnu.linkonce.this_module")) ? KIND_MODULE : KIND_COMPANION;
    if ((type != ET_EXEC && type != ET_DYN) || !object->identity.segment_count)
        return KIND_COMPANION;
    if (names_section(object, STR(".init.text")) && names_section(object, STR(".init.data")))
        return KIND_KERNEL;
    return type == ET_EXEC ? KIND_FIXED : KIND_MOVABLE;
}

static void describe(struct object *object) {
    const struct elf_state *state = elf_state_of(object);
    struct identity *identity = &object->identity;
    identity->format = FORMAT_ELF;
    identity->machine = machine_of(state->header.e_machine);
    identity->kind = kind_of(object);
    identity->is_program |= identity->kind == KIND_FIXED;
    if (state->symtab || object_section(object, STR(".gnu_debugdata")))
        identity->symbols = SYMBOLS_ALL;
    else if (state->dynsym)
        identity->symbols = SYMBOLS_EXPORTED;
    // Bazel gives every Go program this ID, and the linker derives the GNU one from it.
    if (str_equal(identity->go_build_id, STR("redacted")))
        identity->build_id = identity->go_build_id = (struct str){0};
    if (identity->kind == KIND_KERNEL)
        elf_find_kernel_anchors(object);
    if (identity->kind == KIND_MODULE)
        elf_lay_out_module(object);
}

static bool open_elf(struct object *object, size_t slice, struct error *err) {
    (void)slice;
    struct elf_state *state = object->reader_state = arena_alloc(&object->arena, 1, sizeof *state);
    elf_version(EV_CURRENT);
    state->elf = elf_memory((char *)object->bytes.data, object->bytes.size);
    if (!state->elf || !gelf_getehdr(state->elf, &state->header))
        return error_set(err, "its ELF header is damaged or cut short");
    object->big_endian = state->header.e_ident[EI_DATA] == ELFDATA2MSB;
    object->address_size = state->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    if (!read_sections(object, err) || !read_segments(object, err))
        return false;
    describe(object);
    return true;
}

static void close_elf(struct object *object) {
    struct elf_state *state = elf_state_of(object);
    object_close(state->mini_debuginfo);
    buffer_deinit(&state->mini_debuginfo_bytes);
    elf_end(state->elf);
}

const struct object_reader elf_reader = {.recognizes = recognizes,
                                         .open = open_elf,
                                         .read_symbols = elf_read_symbols,
                                         .relocate = elf_relocate,
                                         .close = close_elf};
