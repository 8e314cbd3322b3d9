#include "symbols/dwarf/ranges.h"

static struct dwarf_file *binary_of(const struct unit *unit) {
    return unit->skeleton ? unit->skeleton->file : unit->file;
}

static void add_range(const struct unit *unit, uint64_t start, uint64_t end, span_list *out) {
    if (start < end && !is_discarded(binary_of(unit)->object, start))
        vec_push(out, (struct span){start, end, 0});
}

// libdwarf reads the header of every range list table when it first meets the section, so all units share a handle.
static bool open_range_lists(struct unit *unit, struct dwarf_file *file) {
    if (file->range_lists.debug)
        return true;
    const struct str *sections = file->sections.bytes;
    struct handle_input input = {.big_endian = file->object->big_endian,
                                 .address_size = unit->header.encoding.address_size,
                                 .sections = {{".debug_info", sections[DEBUG_INFO]},
                                              {".debug_abbrev", sections[DEBUG_ABBREV]},
                                              {".debug_ranges", sections[DEBUG_RANGES]},
                                              {".debug_rnglists", sections[DEBUG_RNGLISTS]}}};
    struct error err;
    if (!handle_open(&file->range_lists, &input, &err))
        return unit_fail(unit, err.text);
    Dwarf_Unsigned tables;
    Dwarf_Error cause = NULL;
    if (dwarf_load_rnglists(file->range_lists.debug, &tables, &cause) != DW_DLV_ERROR)
        return true;
    handle_explain(&file->range_lists, DW_DLV_ERROR, cause, &err);
    handle_close(&file->range_lists);
    return unit_fail(unit, err.text);
}

static void fail_in_lists(struct unit *unit, const struct dwarf_file *file, int result, Dwarf_Error cause) {
    struct error err;
    handle_explain(&file->range_lists, result, cause, &err);
    error_prefix(&err, "a range list");
    unit_fail(unit, err.text);
}

// .debug_ranges, up to DWARF 4.
static void read_pairs(struct unit *unit, uint64_t offset, span_list *out) {
    struct dwarf_file *file = binary_of(unit);
    if (!open_range_lists(unit, file))
        return;
    Dwarf_Ranges *pairs = NULL;
    Dwarf_Signed count = 0;
    Dwarf_Error cause = NULL;
    int result = dwarf_get_ranges_b(file->range_lists.debug, unit->split_ranges_base + offset, NULL, NULL, &pairs,
                                    &count, NULL, &cause);
    if (result != DW_DLV_OK) {
        fail_in_lists(unit, file, result, cause);
        return;
    }
    uint64_t base = unit->base_address;
    bool is_live = true;
    for (const Dwarf_Ranges *pair = pairs; pair < pairs + count; pair++) {
        if (pair->dwr_type == DW_RANGES_ADDRESS_SELECTION) {
            base = pair->dwr_addr2;
            is_live = !base || !is_discarded(file->object, base);
        } else if (pair->dwr_type == DW_RANGES_ENTRY && is_live) {
            add_range(unit, base + pair->dwr_addr1, base + pair->dwr_addr2, out);
        }
    }
    handle_release_ranges(&file->range_lists, pairs, count);
}

// .debug_rnglists, from DWARF 5.
static void read_list(struct unit *unit, uint64_t offset, span_list *out) {
    struct dwarf_file *file = unit->file;
    uint64_t size = file->sections.bytes[DEBUG_RNGLISTS].size, base = unit->base_address;
    bool is_live = true;
    for (unsigned kind = DW_RLE_base_address, length = 0; kind != DW_RLE_end_of_list; offset += length) {
        if (unit->failed || !open_range_lists(unit, file))
            return;
        Dwarf_Unsigned first = 0, second = 0;
        Dwarf_Error cause = NULL;
        int result = offset < size ? dwarf_get_rnglist_rle(file->range_lists.debug, 0, offset, size, &length, &kind,
                                                           &first, &second, &cause)
                                   : DW_DLV_NO_ENTRY;
        if (result != DW_DLV_OK) {
            fail_in_lists(unit, file, result, cause);
            return;
        }
        if (kind == DW_RLE_base_addressx || kind == DW_RLE_startx_endx || kind == DW_RLE_startx_length)
            first = unit_indexed_address(unit, first);
        if (kind == DW_RLE_base_address || kind == DW_RLE_base_addressx) {
            base = first;
            is_live = !is_discarded(binary_of(unit)->object, base);
        } else if (kind == DW_RLE_offset_pair && is_live) {
            add_range(unit, base + first, base + second, out);
        } else if (kind == DW_RLE_start_length || kind == DW_RLE_startx_length) {
            add_range(unit, first, first + second, out);
        } else if (kind == DW_RLE_start_end || kind == DW_RLE_startx_endx) {
            add_range(unit, first, kind == DW_RLE_startx_endx ? unit_indexed_address(unit, second) : second, out);
        }
    }
}

void entry_read_ranges(struct unit *unit, struct entry entry, span_list *out) {
    uint64_t start, end;
    if (entry_has(entry, FIELD_RANGES)) {
        uint64_t offset = entry_number(unit, entry, FIELD_RANGES), base = unit->range_lists_base;
        if (entry.shape->forms[FIELD_RANGES] == DW_FORM_rnglistx)
            offset = base + unit_indexed(unit, unit->file->sections.bytes[DEBUG_RNGLISTS], base, offset,
                                         unit->header.encoding.offset_size);
        (unit->header.encoding.version >= 5 ? read_list : read_pairs)(unit, offset, out);
    } else if (entry_has(entry, FIELD_HIGH_PC) && entry_address(unit, entry, FIELD_LOW_PC, &start)) {
        if (!entry_address(unit, entry, FIELD_HIGH_PC, &end))
            end = start + entry_number(unit, entry, FIELD_HIGH_PC);
        add_range(unit, start, end, out);
    }
}
