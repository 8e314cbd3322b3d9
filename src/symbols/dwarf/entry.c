// Stepping through a unit's entries, and giving their fields the meaning of the form that the file states.
#include "symbols/dwarf/unit.h"

static struct entry entry_of(struct unit *unit, int result, Dwarf_Die die, Dwarf_Error cause) {
    if (result == DW_DLV_ERROR)
        unit_fail_with(unit, result, cause);
    if (result != DW_DLV_OK)
        return (struct entry){0};
    const struct abbreviations *table = &unit->table->abbreviations;
    size_t code = (size_t)dwarf_die_abbrev_code(die);
    if (code < table->shapes.count && !unit->failed)
        return (struct entry){die, &table->shapes.items[code]};
    dwarf_dealloc_die(die);
    unit_fail(unit, "an entry has an unknown abbreviation");
    return (struct entry){0};
}

struct entry entry_at(struct unit *unit, uint64_t offset) {
    if (unit->failed || offset < unit->header.root || offset >= unit->header.end - unit->offset) {
        unit_fail(unit, "a reference leads outside the unit");
        return (struct entry){0};
    }
    Dwarf_Die die = NULL;
    Dwarf_Error cause = NULL;
    int result = dwarf_offdie_b(unit->handle.debug, offset, true, &die, &cause);
    return entry_of(unit, result, die, cause);
}

struct entry entry_first_child(struct unit *unit, struct entry parent) {
    if (!parent.die || !parent.shape->has_children)
        return (struct entry){0};
    Dwarf_Die die = NULL;
    Dwarf_Error cause = NULL;
    int result = dwarf_child(parent.die, &die, &cause);
    return entry_of(unit, result, die, cause);
}

bool entry_advance(struct unit *unit, struct entry *entry) {
    Dwarf_Die die = NULL;
    Dwarf_Error cause = NULL;
    int result = dwarf_siblingof_b(unit->handle.debug, entry->die, true, &die, &cause);
    struct entry next = entry_of(unit, result, die, cause);
    if (!next.die)
        return false;
    dwarf_dealloc_die(entry->die);
    *entry = next;
    return true;
}

void entry_release(struct entry entry) {
    if (entry.die)
        dwarf_dealloc_die(entry.die);
}

uint64_t entry_offset(struct entry entry) {
    Dwarf_Off offset = 0;
    Dwarf_Error ignored = NULL;
    dwarf_dieoffset(entry.die, &offset, &ignored);
    return offset;
}

uint64_t entry_end(struct unit *unit, struct entry entry) {
    if (!entry.shape->size_varies)
        return entry_offset(entry) + entry.shape->size;
    Dwarf_Attribute marker = NULL;
    Dwarf_Off offset = 0;
    Dwarf_Error cause = NULL;
    int result = dwarf_attr(entry.die, END_ATTRIBUTE, &marker, &cause);
    if (result == DW_DLV_OK) {
        result = dwarf_attr_offset(entry.die, marker, &offset, &cause);
        dwarf_dealloc_attribute(marker);
    }
    if (result != DW_DLV_OK)
        unit_fail_with(unit, result, cause);
    return offset;
}

struct value {
    Dwarf_Unsigned number;
    char *text;
};

static struct value read_value(struct unit *unit, struct entry entry, unsigned name, uint16_t form) {
    struct value value = {0};
    Dwarf_Attribute attribute = NULL;
    Dwarf_Error cause = NULL;
    int result = dwarf_attr(entry.die, (Dwarf_Half)name, &attribute, &cause);
    if (result == DW_DLV_OK) {
        if (form == DW_FORM_string)
            result = dwarf_formstring(attribute, &value.text, &cause);
        else if (form == DW_FORM_sdata || form == DW_FORM_implicit_const)
            result = dwarf_formsdata(attribute, (Dwarf_Signed *)&value.number, &cause);
        else
            result = dwarf_formudata(attribute, &value.number, &cause);
        dwarf_dealloc_attribute(attribute);
    }
    if (result != DW_DLV_OK)
        unit_fail_with(unit, result, cause);
    return value;
}

uint64_t entry_number(struct unit *unit, struct entry entry, enum field field) {
    uint16_t form = entry.shape->forms[field];
    if (!form)
        return 0;
    uint64_t number = read_value(unit, entry, FIELD_ATTRIBUTE + field, form).number;
    if (form != DW_FORM_strx3 && form != DW_FORM_addrx3)
        return number;
    uint64_t third = read_value(unit, entry, THIRD_BYTE_ATTRIBUTE + field, form).number;
    return unit->file->object->big_endian ? number << 8 | third : third << 16 | number;
}

uint64_t unit_indexed(struct unit *unit, struct str section, uint64_t base, uint64_t index, size_t width) {
    struct cursor c = cursor_over(str_drop(section, base), unit->file->object->big_endian);
    cursor_seek(&c, index < c.size ? index * width : UINT64_MAX);
    uint64_t item = cursor_uint(&c, width);
    if (c.failed)
        unit_fail(unit, "an index leads outside its table");
    return item;
}

uint64_t unit_indexed_address(struct unit *unit, uint64_t index) {
    const struct dwarf_file *file = unit->skeleton ? unit->skeleton->file : unit->file;
    return unit_indexed(unit, file->sections.bytes[DEBUG_ADDR], unit->addresses_base, index,
                        unit->header.encoding.address_size);
}

static struct str string_at(struct unit *unit, struct str section, uint64_t offset) {
    struct cursor c = cursor_at(section, offset, false);
    struct str text = cursor_string(&c);
    if (c.failed)
        unit_fail(unit, "a string lies outside its section");
    return text;
}

struct str entry_string(struct unit *unit, struct entry entry, enum field field) {
    const struct dwarf_file *file = unit->file;
    const struct str *sections = file->sections.bytes;
    if (entry.shape->forms[field] == DW_FORM_string)
        return str_from(read_value(unit, entry, FIELD_ATTRIBUTE + field, DW_FORM_string).text);
    uint64_t number = entry_number(unit, entry, field);
    switch (entry.shape->forms[field]) {
    case DW_FORM_strp:
        return string_at(unit, sections[DEBUG_STR], number);
    case DW_FORM_line_strp:
        return string_at(unit, sections[DEBUG_LINE_STR], number);
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
        return file->shared ? string_at(unit, file->shared->sections.bytes[DEBUG_STR], number) : (struct str){0};
    case DW_FORM_strx:
    case DW_FORM_strx1:
    case DW_FORM_strx2:
    case DW_FORM_strx3:
    case DW_FORM_strx4:
    case DW_FORM_GNU_str_index:
        return string_at(unit, sections[DEBUG_STR],
                         unit_indexed(unit, sections[DEBUG_STR_OFFSETS], unit->string_offsets_base, number,
                                      unit->header.encoding.offset_size));
    default:
        return (struct str){0};
    }
}

bool entry_address(struct unit *unit, struct entry entry, enum field field, uint64_t *out) {
    switch (entry.shape->forms[field]) {
    case DW_FORM_addr:
        *out = entry_number(unit, entry, field);
        return true;
    case DW_FORM_addrx:
    case DW_FORM_addrx1:
    case DW_FORM_addrx2:
    case DW_FORM_addrx3:
    case DW_FORM_addrx4:
    case DW_FORM_GNU_addr_index:
        *out = unit_indexed_address(unit, entry_number(unit, entry, field));
        return true;
    default:
        return false;
    }
}

// Turns `*offset` from one in the section into one in the unit that it returns.
static struct unit *unit_around(struct unit *from, struct dwarf_file *file, uint64_t *offset) {
    if (file == from->file && *offset >= from->offset && *offset < from->header.end) {
        *offset -= from->offset;
        return from;
    }
    if (!file || from->skeleton)  // Another split unit cannot be read without its own skeleton.
        return NULL;
    dwarf_file_list_units(file);
    const struct span *place = spans_find(spans_of(&file->units), *offset);
    if (!place) {
        unit_fail(from, "a reference leads to no unit");
        return NULL;
    }
    uint32_t index = hash_map_add(&file->referred_by_offset, place->start, (uint32_t)file->referred.count);
    if (index == file->referred.count)
        vec_push(&file->referred, unit_open(file, place->start));
    *offset -= place->start;
    return file->referred.items[index];
}

struct unit *entry_reference(struct unit *unit, struct entry entry, enum field field, uint64_t *offset) {
    *offset = entry_number(unit, entry, field);
    switch (entry.shape->forms[field]) {
    case DW_FORM_ref1:
    case DW_FORM_ref2:
    case DW_FORM_ref4:
    case DW_FORM_ref8:
    case DW_FORM_ref_udata:
        return unit;
    case DW_FORM_ref_addr:
        return unit_around(unit, unit->file, offset);
    case DW_FORM_ref_sup4:
    case DW_FORM_ref_sup8:
    case DW_FORM_GNU_ref_alt:
        return unit_around(unit, unit->file->shared, offset);
    default:
        return NULL;
    }
}
