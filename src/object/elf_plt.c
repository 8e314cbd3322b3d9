// Names for the stubs through which a binary calls into others, which have no symbols.
// A stub jumps through a slot of the global offset table, and the relocation of that slot names the function.
// Linkers differ in the order and size of their stubs, so each stub is asked which slot it uses.
#include "base/hash_map.h"
#include "object/elf.h"

struct plt {
    struct object *object;
    struct hash_map symbol_by_slot, symbol_by_resolver;
    bool has_resolvers;
    struct elf_symbols symbols;
    uint64_t offset_table;  // What %ebx points to in position-independent x86 code.
};

struct stub {
    uint64_t slot;
    size_t size;
};

// A library calls its own indirect functions through slots whose relocations have no symbol, only the resolver's
// address. Among aliases, such as strchr, index and __strchr, the one that is neither weak nor reserved comes first.
static void read_resolvers(struct plt *plt) {
    for (int is_picky = 1; is_picky >= 0; is_picky--) {
        for (size_t i = 1; i < plt->symbols.count; i++) {
            GElf_Sym entry;
            size_t section;
            const char *name = elf_symbol_at(plt->object, &plt->symbols, i, &entry, &section);
            if (name && section && GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC &&
                (!is_picky || (name[0] != '_' && GELF_ST_BIND(entry.st_info) == STB_GLOBAL)))
                hash_map_add(&plt->symbol_by_resolver, entry.st_value, (uint32_t)i);
        }
    }
    plt->has_resolvers = true;
}

static uint64_t symbol_of_resolver(struct plt *plt, uint64_t address) {
    if (!plt->has_resolvers)
        read_resolvers(plt);
    return hash_map_get(&plt->symbol_by_resolver, address);
}

static void read_slots(struct plt *plt, Elf_Scn *handle, const GElf_Shdr *header) {
    Elf_Data *data = elf_getdata(handle, NULL);
    GElf_Rela with_addend;
    GElf_Rel entry;
    for (int i = 0; data && data->d_buf; i++) {
        if (header->sh_type == SHT_RELA && gelf_getrela(data, i, &with_addend))
            entry = (GElf_Rel){with_addend.r_offset, with_addend.r_info};
        else if (header->sh_type != SHT_REL || !gelf_getrel(data, i, &entry))
            break;
        uint64_t type = GELF_R_TYPE(entry.r_info), symbol = GELF_R_SYM(entry.r_info);
        bool fills_slot = type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||  // x86 has the same numbers.
                          type == R_AARCH64_JUMP_SLOT || type == R_ARM_JUMP_SLOT;
        if (header->sh_type == SHT_RELA && (type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE)) {
            symbol = symbol_of_resolver(plt, (uint64_t)with_addend.r_addend);
            fills_slot = true;
        }
        if (fills_slot && symbol && symbol < plt->symbols.count)
            hash_map_add(&plt->symbol_by_slot, entry.r_offset, (uint32_t)symbol);
    }
}

// [endbr] [mov $index, %r11d (mold)] [bnd] jmp *slot
static bool decode_x86(const struct plt *plt, struct str code, uint64_t address, struct stub *out) {
    struct str rest = code;
    if (!str_trim_prefix(&rest, STR("\xf3\x0f\x1e\xfa")))
        str_trim_prefix(&rest, STR("\xf3\x0f\x1e\xfb"));
    if (str_trim_prefix(&rest, STR("\x41\xbb")))
        rest = str_drop(rest, 4);
    str_trim_prefix(&rest, STR("\xf2"));
    bool from_table = str_trim_prefix(&rest, STR("\xff\xa3"));
    if (!from_table && !str_trim_prefix(&rest, STR("\xff\x25")))
        return false;
    struct cursor c = cursor_over(rest, false);
    uint64_t displacement = (uint64_t)(int64_t)(int32_t)cursor_u32(&c);
    size_t length = code.size - cursor_left(&c);
    if (plt->object->identity.machine == MACHINE_X86_64)
        out->slot = address + length + displacement;
    else
        out->slot = (uint32_t)(displacement + (from_table ? plt->offset_table : 0));
    bool pushes_index = cursor_u8(&c) == 0x68;  // For lazy binding.
    out->size = length > 8 || pushes_index ? 16 : 8;
    return rest.size >= 4;
}

// [bti c] adrp x16, page; ldr x17, [x16, #offset]; add; br x17
static bool decode_aarch64(struct str code, uint64_t address, struct stub *out) {
    struct cursor c = cursor_over(code, false);
    uint32_t adrp = cursor_u32(&c);
    if (adrp == 0xd503245f)
        adrp = cursor_u32(&c);
    uint64_t page = (address + c.pos - 4) & ~(uint64_t)0xfff;
    uint32_t load = cursor_u32(&c);
    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return false;
    uint64_t pages = (adrp >> 29 & 3) | (adrp >> 3 & 0x1ffffc);
    out->slot = page + (((pages ^ 0x100000) - 0x100000) << 12) + (uint64_t)(load >> 10 & 0xfff) * 8;
    out->size = c.pos + 8;
    return true;
}

// add ip, pc, #high; add ip, ip, #middle; ldr pc, [ip, #low]!
static bool decode_arm(struct str code, uint64_t address, struct stub *out) {
    struct cursor c = cursor_over(code, false);
    uint32_t high = cursor_u32(&c), middle = cursor_u32(&c), low = cursor_u32(&c);
    out->slot = (uint32_t)(address + 8 + ((high & 0xff) << 20) + ((middle & 0xff) << 12) + (low & 0xfff));
    out->size = 12;
    return high >> 8 == 0xe28fc6 && middle >> 8 == 0xe28cca && low >> 12 == 0xe5bcf;
}

static bool decode_stub(const struct plt *plt, struct str code, uint64_t address, struct stub *out) {
    enum machine machine = plt->object->identity.machine;
    if (machine == MACHINE_AARCH64)
        return decode_aarch64(code, address, out);
    return machine == MACHINE_ARM ? decode_arm(code, address, out) : decode_x86(plt, code, address, out);
}

static void read_stubs(struct plt *plt, const struct section *section, symbol_list *out) {
    for (size_t at = 0; at < section->bytes.size;) {
        struct stub stub;
        GElf_Sym entry;
        size_t unused;
        const char *name = NULL;
        if (decode_stub(plt, str_drop(section->bytes, at), section->address + at, &stub))
            name = elf_symbol_at(plt->object, &plt->symbols, hash_map_get(&plt->symbol_by_slot, stub.slot), &entry,
                                 &unused);
        if (name)
            vec_push(out, (struct symbol){.address = section->address + at,
                                          .size = stub.size,
                                          .name = str_format(&plt->object->arena, "%.4096s@plt", name).data,
                                          .is_stub = true});
        at += name ? stub.size : 4;
    }
}

void elf_read_plt_stubs(struct object *object, symbol_list *out) {
    const struct elf_state *state = elf_state_of(object);
    if (!state->dynsym || object->identity.machine == MACHINE_OTHER)
        return;
    const struct section *table = object_section(object, STR(".got.plt"));
    table = table ? table : object_section(object, STR(".got"));
    struct plt plt = {object, .symbols = elf_symbols_in(object, state->dynsym), table ? table->address : 0};
    GElf_Shdr header;
    for (Elf_Scn *handle = NULL; (handle = elf_nextscn(state->elf, handle));)
        if (gelf_getshdr(handle, &header) && header.sh_link == state->dynsym)
            read_slots(&plt, handle, &header);
    vec_for (section, &object->sections)
        if (section->is_code && str_starts_with(section->name, STR(".plt")))
            read_stubs(&plt, section, out);
    hash_map_deinit(&plt.symbol_by_slot);
    hash_map_deinit(&plt.symbol_by_resolver);
}
