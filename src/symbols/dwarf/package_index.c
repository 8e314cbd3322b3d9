// The index has a row for each unit and a column for each section. dwarf_get_debugfission_for_key() would read a whole
// row, but recent releases then insist on seeing every section that has a column.
#include "symbols/dwarf/package_index.h"

#include "base/cursor.h"

struct table {
    Dwarf_Xu_Index_Header header;
    Dwarf_Unsigned version, columns, rows, slots;
    Dwarf_Error cause;
};

// NULL for a section that psym does not read. In GNU's version 2, the number of DW_SECT_RNGLISTS stands for macros.
static uint64_t *field_for(Dwarf_Unsigned section, Dwarf_Unsigned version, struct contribution *unit) {
    switch (section) {
    case DW_SECT_INFO:
        return &unit->unit;
    case DW_SECT_ABBREV:
        return &unit->abbreviations;
    case DW_SECT_STR_OFFSETS:
        return &unit->string_offsets;
    case DW_SECT_RNGLISTS:
        return version >= 5 ? &unit->range_lists : NULL;
    default:
        return NULL;
    }
}

static bool read_row(struct table *table, Dwarf_Unsigned row, struct contribution *out) {
    for (Dwarf_Unsigned column = 0; column < table->columns; column++) {
        Dwarf_Unsigned section, offset, size;
        const char *name;
        if (dwarf_get_xu_section_names(table->header, column, &section, &name, &table->cause) != DW_DLV_OK)
            return false;
        uint64_t *field = field_for(section, table->version, out);
        if (!field)
            continue;
        if (dwarf_get_xu_section_offset(table->header, row, column, &offset, &size, &table->cause) != DW_DLV_OK)
            return false;
        *field = offset;
    }
    return true;
}

static void read_slots(struct table *table, bool big_endian, struct package_index *index) {
    for (Dwarf_Unsigned slot = 0, row; slot < table->slots && !table->cause; slot++) {
        Dwarf_Sig8 signature;
        struct contribution unit = {0};
        if (dwarf_get_xu_hash_entry(table->header, slot, &signature, &row, &table->cause) != DW_DLV_OK || !row ||
            !read_row(table, row, &unit))
            continue;
        struct cursor id = cursor_over((struct str){signature.signature, sizeof signature.signature}, big_endian);
        hash_map_add(&index->by_id, cursor_u64(&id), (uint32_t)index->units.count);
        vec_push(&index->units, unit);
    }
}

void package_index_read(struct package_index *index, const struct dwarf_file *package) {
    const struct str *sections = package->sections.bytes;
    struct handle_input input = {.big_endian = package->object->big_endian,
                                 .address_size = package->object->address_size,
                                 .sections = {{".debug_info.dwo", sections[DEBUG_INFO]},
                                              {".debug_abbrev.dwo", sections[DEBUG_ABBREV]},
                                              {".debug_str_offsets.dwo", sections[DEBUG_STR_OFFSETS]},
                                              {".debug_rnglists.dwo", sections[DEBUG_RNGLISTS]},
                                              {".debug_cu_index", sections[DEBUG_CU_INDEX]}}};
    struct handle handle;
    struct error ignored;
    if (!handle_open(&handle, &input, &ignored))
        return;
    struct table table = {0};
    const char *name;
    if (dwarf_get_xu_index_header(handle.debug, "cu", &table.header, &table.version, &table.columns, &table.rows,
                                  &table.slots, &name, &table.cause) == DW_DLV_OK) {
        read_slots(&table, input.big_endian, index);
        handle_release_package_index(table.header);
    }
    if (table.cause)
        dwarf_dealloc_error(handle.debug, table.cause);
    handle_close(&handle);
}

const struct contribution *package_index_find(const struct package_index *index, uint64_t dwo_id) {
    uint32_t found = hash_map_get(&index->by_id, dwo_id);
    return found == HASH_MAP_ABSENT ? NULL : &index->units.items[found];
}

void package_index_deinit(struct package_index *index) {
    hash_map_deinit(&index->by_id);
    vec_deinit(&index->units);
}
