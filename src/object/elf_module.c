// Kernel modules, which were never linked: every section starts at 0, and the DWARF waits for relocation.
#include "object/elf.h"

static bool is_freed_after_start(const struct section *section) {
    return str_starts_with(section->name, STR(".init"));
}

// Places the sections in table order, each at its alignment, as layout_sections() in the kernel does.
static uint64_t place_sections(struct object *object, bool lasting_code, uint64_t next) {
    for (size_t i = 1; i < object->sections.count; i++) {
        struct section *section = &object->sections.items[i];
        GElf_Shdr header;
        if (!gelf_getshdr(elf_getscn(elf_state_of(object)->elf, i), &header) || !(header.sh_flags & SHF_ALLOC) ||
            (section->is_code && !is_freed_after_start(section)) != lasting_code)
            continue;
        uint64_t alignment = header.sh_addralign ? header.sh_addralign : 1;
        section->address = (next + alignment - 1) / alignment * alignment;
        next = section->address + section->size;
    }
    return next;
}

void elf_lay_out_module(struct object *object) {
    struct segment *code = arena_alloc(&object->arena, 1, sizeof *code);
    uint64_t size = place_sections(object, true, 0);
    *code = (struct segment){.file_size = size, .memory_size = size, .is_code = true};
    object->identity.segments = code;
    object->identity.segment_count = 1;
    place_sections(object, false, size + 1);  // The kernel puts these elsewhere. They only have to stay clear.
}

// The bytes that an absolute relocation writes; 0 for the kinds that lookups do not depend on.
static size_t relocation_width(enum machine machine, uint64_t type) {
    switch (machine) {
    case MACHINE_X86_64:
        return type == R_X86_64_64 ? 8 : type == R_X86_64_32 || type == R_X86_64_32S ? 4 : 0;
    case MACHINE_AARCH64:
        return type == R_AARCH64_ABS64 ? 8 : type == R_AARCH64_ABS32 ? 4 : 0;
    case MACHINE_X86:
        return type == R_386_32 ? 4 : 0;
    default:
        return type == R_ARM_ABS32 ? 4 : 0;
    }
}

static void store(char *place, size_t width, bool big_endian, uint64_t value) {
    uint64_t raw = big_endian ? htobe64(value << (64 - 8 * width)) : htole64(value);
    memcpy(place, &raw, width);
}

static bool apply_relocations(struct object *object, Elf_Scn *handle, const GElf_Shdr *header, char *bytes,
                              uint64_t size) {
    struct elf_symbols symbols = elf_symbols_in(object, header->sh_link);
    Elf_Data *data = elf_getdata(handle, NULL);
    GElf_Rela entry;
    GElf_Rel without_addend;
    for (int i = 0; data; i++) {
        if (header->sh_type == SHT_REL && gelf_getrel(data, i, &without_addend))
            entry = (GElf_Rela){without_addend.r_offset, without_addend.r_info, 0};
        else if (header->sh_type != SHT_RELA || !gelf_getrela(data, i, &entry))
            return true;
        size_t width = relocation_width(object->identity.machine, GELF_R_TYPE(entry.r_info)), section;
        if (!width)
            continue;
        struct cursor place = cursor_at((struct str){bytes, size}, entry.r_offset, object->big_endian);
        uint64_t in_place = cursor_uint(&place, width);
        GElf_Sym symbol;
        if (place.failed || !elf_symbol_at(object, &symbols, GELF_R_SYM(entry.r_info), &symbol, &section))
            return false;
        uint64_t addend = header->sh_type == SHT_REL ? in_place : (uint64_t)entry.r_addend;
        store(bytes + entry.r_offset, width, object->big_endian, symbol.st_value + addend);
    }
    return false;
}

bool elf_relocate(struct object *object, const struct section *section, char *bytes, struct error *err) {
    if (object->identity.machine == MACHINE_OTHER)
        return error_set(err, "psym does not know this machine's relocations");
    size_t target = (size_t)(section - object->sections.items);
    GElf_Shdr header;
    for (Elf_Scn *handle = NULL; (handle = elf_nextscn(elf_state_of(object)->elf, handle));)
        if (gelf_getshdr(handle, &header) && (header.sh_type == SHT_RELA || header.sh_type == SHT_REL) &&
            header.sh_info == target && !apply_relocations(object, handle, &header, bytes, section->size))
            return error_set(err, "its relocations are damaged");
    return true;
}
