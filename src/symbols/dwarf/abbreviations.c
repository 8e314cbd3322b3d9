#include "symbols/dwarf/abbreviations.h"

#include <dwarf.h>

#include "base/cursor.h"

enum { HIGHEST_CODE = 1 << 18, FILLER_ATTRIBUTE = DW_AT_lower_bound, SIZE_IS_LEB = -1, SIZE_IS_OTHER = -2 };

static enum entry_kind kind_of(uint64_t tag) {
    switch (tag) {
    case DW_TAG_compile_unit:
    case DW_TAG_partial_unit:
    case DW_TAG_skeleton_unit:
        return ENTRY_UNIT;
    case DW_TAG_namespace:
    case DW_TAG_module:
        return ENTRY_NAMESPACE;
    case DW_TAG_subprogram:
        return ENTRY_FUNCTION;
    case DW_TAG_inlined_subroutine:
        return ENTRY_INLINED_CALL;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_with_stmt:
        return ENTRY_BLOCK;
    case DW_TAG_call_site:
    case DW_TAG_GNU_call_site:
        return ENTRY_CALL_SITE;
    default:
        return ENTRY_OTHER;
    }
}

// FIELD_COUNT for an attribute that psym does not need.
static enum field field_of(enum entry_kind kind, uint64_t attribute) {
    if (kind == ENTRY_CALL_SITE)
        return attribute == DW_AT_call_return_pc || attribute == DW_AT_low_pc ? FIELD_LOW_PC : FIELD_COUNT;
    if (kind != ENTRY_FUNCTION && kind != ENTRY_INLINED_CALL && kind != ENTRY_UNIT)
        return FIELD_COUNT;
    switch (attribute) {
    case DW_AT_name:
        return FIELD_NAME;
    case DW_AT_linkage_name:
    case DW_AT_MIPS_linkage_name:
        return FIELD_LINKAGE_NAME;
    case DW_AT_abstract_origin:
        return FIELD_ABSTRACT_ORIGIN;
    case DW_AT_specification:
        return FIELD_SPECIFICATION;
    case DW_AT_decl_line:
        return FIELD_DECL_LINE;
    case DW_AT_low_pc:
        return FIELD_LOW_PC;
    case DW_AT_high_pc:
        return FIELD_HIGH_PC;
    case DW_AT_ranges:
        return FIELD_RANGES;
    case DW_AT_call_file:
        return FIELD_CALL_FILE;
    case DW_AT_call_line:
        return FIELD_CALL_LINE;
    case DW_AT_call_column:
        return FIELD_CALL_COLUMN;
    case DW_AT_comp_dir:
        return FIELD_COMP_DIR;
    case DW_AT_dwo_name:
    case DW_AT_GNU_dwo_name:
        return FIELD_DWO_NAME;
    case DW_AT_GNU_dwo_id:
        return FIELD_DWO_ID;
    case DW_AT_str_offsets_base:
        return FIELD_STR_OFFSETS_BASE;
    case DW_AT_addr_base:
    case DW_AT_GNU_addr_base:
        return FIELD_ADDR_BASE;
    case DW_AT_rnglists_base:
        return FIELD_RNGLISTS_BASE;
    case DW_AT_GNU_ranges_base:
        return FIELD_GNU_RANGES_BASE;
    default:
        return FIELD_COUNT;
    }
}

// The bytes that a value takes in an entry (DWARF 5, section 7.5.6).
static int size_of_form(uint64_t form, struct encoding encoding) {
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_ref1:
    case DW_FORM_flag:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
        return 2;
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
        return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
        return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sup8:
    case DW_FORM_ref_sig8:
        return 8;
    case DW_FORM_data16:
        return 16;
    case DW_FORM_addr:
        return encoding.address_size;
    case DW_FORM_ref_addr:
        return encoding.version == 2 ? encoding.address_size : encoding.offset_size;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return encoding.offset_size;
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        return SIZE_IS_LEB;
    default:
        return SIZE_IS_OTHER;
    }
}

static void put_attribute(struct buffer *out, uint64_t attribute, uint64_t form) {
    buffer_append_uleb(out, attribute);
    buffer_append_uleb(out, form);
}

// States `size` bytes in as few forms as can be. Those after the first get the attribute `others`.
static void put_bytes(struct buffer *out, uint64_t attribute, uint64_t others, size_t size) {
    static const uint8_t forms[] = {DW_FORM_data16, DW_FORM_data8, DW_FORM_data4, DW_FORM_data2, DW_FORM_data1};
    for (size_t i = 0; size; i++) {
        for (size_t width = 16U >> i; size >= width; size -= width) {
            put_attribute(out, attribute, forms[i]);
            attribute = others;
        }
    }
}

static void put_field(struct buffer *out, enum field field, uint64_t form, int size, struct str constant) {
    if (size > 0)
        put_bytes(out, FIELD_ATTRIBUTE + field, THIRD_BYTE_ATTRIBUTE + field, (size_t)size);
    else
        put_attribute(out, FIELD_ATTRIBUTE + field, size == SIZE_IS_LEB ? DW_FORM_udata : form);
    buffer_append_str(out, constant);
}

static void restate_attributes(struct abbreviations *table, struct cursor *c, struct shape *shape) {
    struct buffer *out = &table->restated;
    size_t filler = 0;
    for (;;) {
        uint64_t attribute = cursor_uleb(c), form = cursor_uleb(c);
        size_t constant_start = c->pos;
        if (form == DW_FORM_implicit_const)
            cursor_sleb(c);
        if (!form)
            break;
        int size = size_of_form(form, table->encoding);
        enum field field = field_of(shape->kind, attribute);
        bool is_field = field != FIELD_COUNT && !shape->forms[field] && size <= 8 &&
                        (size != SIZE_IS_OTHER || form == DW_FORM_string || form == DW_FORM_sdata);
        // libdwarf follows these two itself.
        bool stays = size > 0 && ((attribute == DW_AT_sibling && form != DW_FORM_ref_addr) ||
                                  (attribute == DW_AT_stmt_list && shape->kind == ENTRY_UNIT));
        shape->is_declaration |= attribute == DW_AT_declaration;
        shape->has_sibling |= stays && attribute == DW_AT_sibling;
        shape->size_varies |= size < 0;
        shape->size += size < 0 ? 0 : (uint32_t)size;
        if (!is_field && !stays && size >= 0) {
            filler += (size_t)size;
            continue;
        }
        put_bytes(out, FILLER_ATTRIBUTE, FILLER_ATTRIBUTE, filler);
        filler = 0;
        if (is_field) {
            shape->forms[field] = (uint16_t)form;
            put_field(out, field, form, size,
                      (struct str){(const char *)c->data + constant_start, c->pos - constant_start});
        } else {
            put_attribute(out, stays ? attribute : FILLER_ATTRIBUTE, size == SIZE_IS_LEB ? DW_FORM_udata : form);
        }
    }
    put_bytes(out, FILLER_ATTRIBUTE, FILLER_ATTRIBUTE, filler);
    if (shape->size_varies && shape->kind != ENTRY_UNIT)  // libdwarf refuses an attribute at the end of the section.
        put_attribute(out, END_ATTRIBUTE, DW_FORM_flag_present);
    put_attribute(out, 0, 0);
}

bool abbreviations_read(struct abbreviations *table, struct str section, uint64_t offset, struct encoding encoding) {
    table->offset = offset;
    table->encoding = encoding;
    table->restated.size = table->shapes.count = 0;
    struct cursor c = cursor_at(section, offset, false);
    for (uint64_t code; cursor_left(&c) && (code = cursor_uleb(&c));) {
        uint64_t tag = cursor_uleb(&c);
        struct shape shape = {.kind = (uint8_t)kind_of(tag), .has_children = cursor_u8(&c)};
        if (code > HIGHEST_CODE)
            return false;
        size_t start = table->restated.size;
        buffer_append_uleb(&table->restated, code);
        shape.size = (uint32_t)(table->restated.size - start);
        buffer_append_uleb(&table->restated, tag);
        buffer_append_byte(&table->restated, shape.has_children);
        restate_attributes(table, &c, &shape);
        while (table->shapes.count <= code)
            vec_push(&table->shapes, (struct shape){0});
        table->shapes.items[code] = shape;
    }
    buffer_append_byte(&table->restated, 0);
    return !c.failed;
}

void abbreviations_deinit(struct abbreviations *table) {
    buffer_deinit(&table->restated);
    vec_deinit(&table->shapes);
}
