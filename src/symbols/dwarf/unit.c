// Finding, opening and closing units. entry.c reads what is in them.
#include "symbols/dwarf/unit.h"

enum { MOST_REFERRED_UNITS = 4096, DWARF64_MARK = -1 };

bool unit_read_header(const struct dwarf_file *file, uint64_t offset, struct unit_header *out) {
    struct cursor c = cursor_at(file->sections.bytes[DEBUG_INFO], offset, file->object->big_endian);
    *out = (struct unit_header){.encoding.offset_size = 4, .type = DW_UT_compile};
    uint64_t length = cursor_u32(&c);
    if (length == (uint32_t)DWARF64_MARK) {
        out->encoding.offset_size = 8;
        length = cursor_u64(&c);
    }
    if (c.failed || length > cursor_left(&c))
        return false;
    out->end = c.size = c.pos + length;
    uint16_t version = cursor_u16(&c);
    out->encoding.version = (uint8_t)version;
    if (version >= 5) {
        out->type = cursor_u8(&c);
        out->encoding.address_size = cursor_u8(&c);
    }
    out->abbreviations_offset = cursor_uint(&c, out->encoding.offset_size);
    if (version < 5)
        out->encoding.address_size = cursor_u8(&c);
    if (out->type == DW_UT_skeleton || out->type == DW_UT_split_compile)
        out->dwo_id = cursor_u64(&c);
    out->root = c.pos - offset;
    return !c.failed && version >= 2 && version <= 5 &&
           (out->encoding.address_size == 4 || out->encoding.address_size == 8);
}

void dwarf_file_list_units(struct dwarf_file *file) {
    struct unit_header header = {0};
    for (uint64_t offset = 0; !file->units_are_listed; offset = header.end) {
        if (unit_read_header(file, offset, &header))
            vec_push(&file->units, (struct span){offset, header.end, header.type});
        file->units_are_listed = header.end == 0;
    }
}

static void release_table(struct shared_abbreviations *table) {
    if (!table || --table->users)
        return;
    abbreviations_deinit(&table->abbreviations);
    free(table);
}

static struct shared_abbreviations *acquire_table(struct dwarf_file *file, uint64_t offset, struct encoding encoding) {
    struct shared_abbreviations *table = file->last_table;
    if (!table || table->abbreviations.offset != offset ||
        memcmp(&table->abbreviations.encoding, &encoding, sizeof encoding) != 0) {
        if (!table || table->users > 1) {  // Else its memory is used again.
            release_table(table);
            table = file->last_table = memory_zeroed(1, sizeof *table);
            table->users = 1;
        }
        if (!abbreviations_read(&table->abbreviations, file->sections.bytes[DEBUG_ABBREV], offset, encoding)) {
            release_table(table);
            return file->last_table = NULL;
        }
    }
    table->users++;
    return table;
}

static void close_referred_units(struct dwarf_file *file) {
    vec_for (unit, &file->referred)
        unit_close(*unit);
    vec_deinit(&file->referred);
    hash_map_deinit(&file->referred_by_offset);
}

void dwarf_file_trim(struct dwarf_file *file) {
    if (file->referred.count > MOST_REFERRED_UNITS)
        close_referred_units(file);
}

void dwarf_file_deinit(struct dwarf_file *file) {
    close_referred_units(file);
    release_table(file->last_table);
    handle_close(&file->range_lists);
    vec_deinit(&file->units);
    debug_sections_deinit(&file->sections);
    *file = (struct dwarf_file){0};
}

bool unit_fail(struct unit *unit, const char *complaint) {
    if (!unit->failed)
        error_set(&unit->err, "%s", complaint);
    unit->failed = true;
    return false;
}

bool unit_fail_with(struct unit *unit, int result, Dwarf_Error cause) {
    struct error err;
    handle_explain(&unit->handle, result, cause, &err);
    return unit_fail(unit, err.text);
}

static bool open_handle(struct unit *unit) {
    const struct str *sections = unit->file->sections.bytes;
    // The header holds the table's offset in its section. So libdwarf is told of a section in which the restated
    // table lies at that offset. It reads nothing before the table.
    struct str table = buffer_view(&unit->table->abbreviations.restated);
    uint64_t offset = unit->header.abbreviations_offset;
    struct str around_table = {(const char *)((uintptr_t)table.data - offset), offset + table.size};  // NOLINT
    struct handle_input input = {
        .big_endian = unit->file->object->big_endian,
        .address_size = unit->header.encoding.address_size,
        .sections = {{".debug_info", str_drop(str_take(sections[DEBUG_INFO], unit->header.end), unit->offset)},
                     {".debug_abbrev", around_table},
                     {".debug_line", sections[DEBUG_LINE]},
                     {".debug_line_str", sections[DEBUG_LINE_STR]},
                     {".debug_str", sections[DEBUG_STR]}}};
    unit->failed = !handle_open(&unit->handle, &input, &unit->err);
    return !unit->failed;
}

static struct unit *open_root(struct dwarf_file *file, uint64_t offset, uint64_t abbreviations_start) {
    struct unit *unit = memory_zeroed(1, sizeof *unit);
    unit->file = file;
    unit->offset = offset;
    if (!unit_read_header(file, offset, &unit->header)) {
        unit_fail(unit, "its header is damaged, or of an unknown version");
        return unit;
    }
    unit->table = acquire_table(file, abbreviations_start + unit->header.abbreviations_offset, unit->header.encoding);
    if (unit->table && open_handle(unit))
        unit->root = entry_at(unit, unit->header.root);
    if (!unit->root.die)
        unit_fail(unit, "its abbreviations are damaged");
    else if (entry_has(unit->root, FIELD_DWO_ID))
        unit->header.dwo_id = entry_number(unit, unit->root, FIELD_DWO_ID);
    return unit;
}

struct unit *unit_open(struct dwarf_file *file, uint64_t offset) {
    struct unit *unit = open_root(file, offset, 0);
    if (unit->failed)
        return unit;
    unit->addresses_base = entry_number(unit, unit->root, FIELD_ADDR_BASE);
    unit->string_offsets_base = entry_number(unit, unit->root, FIELD_STR_OFFSETS_BASE);
    unit->range_lists_base = entry_number(unit, unit->root, FIELD_RNGLISTS_BASE);
    entry_address(unit, unit->root, FIELD_LOW_PC, &unit->base_address);
    return unit;
}

// A split unit states no bases. Its own tables start right after their headers, and the rest is its skeleton's.
struct unit *unit_open_split(struct dwarf_file *file, struct unit *skeleton, struct contribution contribution) {
    struct unit *unit = open_root(file, contribution.unit, contribution.abbreviations);
    size_t length_size = unit->header.encoding.offset_size == 8 ? 12 : 4;
    unit->skeleton = skeleton;
    unit->base_address = skeleton->base_address;
    unit->addresses_base = skeleton->addresses_base;
    unit->string_offsets_base =
        contribution.string_offsets + (unit->header.encoding.version >= 5 ? length_size + 4 : 0);
    unit->range_lists_base = contribution.range_lists + length_size + 8;
    unit->split_ranges_base = entry_number(skeleton, skeleton->root, FIELD_GNU_RANGES_BASE);
    return unit;
}

void unit_close(struct unit *unit) {
    entry_release(unit->root);
    handle_close(&unit->handle);
    release_table(unit->table);
    hash_map_deinit(&unit->facts_by_offset);
    vec_deinit(&unit->facts);
    free(unit);
}
