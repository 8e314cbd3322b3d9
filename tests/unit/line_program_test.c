// Random line programs, run by psym and by libdwarf.
#include "unit.h"

#include "symbols/dwarf/handle.h"
#include "symbols/dwarf/line_program.h"

enum { SEQUENCES = 4, SEQUENCE_ROOM = 1 << 20, OPCODE_BASE = 13, ROOT_OFFSET = 11 };

static void append_number(struct buffer *out, uint64_t value, size_t width) {
    value = htole64(value);
    buffer_append(out, &value, width);
}

static void append_instruction(struct buffer *out, uint8_t opcode, uint64_t operand) {
    buffer_append_byte(out, opcode);
    buffer_append_uleb(out, operand);
}

static void append_random_instruction(struct buffer *out) {
    static const uint8_t bare[] = {DW_LNS_copy, DW_LNS_negate_stmt, DW_LNS_const_add_pc, DW_LNS_set_prologue_end};
    static const uint8_t with_operand[] = {DW_LNS_advance_pc, DW_LNS_set_column, DW_LNS_set_isa};
    switch (random_below(8)) {
    case 0:
        buffer_append_byte(out, bare[random_below(COUNT_OF(bare))]);
        break;
    case 1:
        append_instruction(out, with_operand[random_below(COUNT_OF(with_operand))], random_below(200));
        break;
    case 2:
        append_instruction(out, DW_LNS_advance_line, random_below(128));  // As a signed number: -64 to 63.
        break;
    case 3:
        append_instruction(out, DW_LNS_set_file, 1 + random_below(2));
        break;
    case 4:
        buffer_append_byte(out, DW_LNS_fixed_advance_pc);
        append_number(out, random_below(300), 2);
        break;
    default:
        buffer_append_byte(out, (uint8_t)(OPCODE_BASE + random_below(256 - OPCODE_BASE)));
    }
}

// A table of DWARF 4, whose sequences come in falling order of address.
static struct buffer random_table(void) {
    struct buffer header = {0}, body = {0}, table = {0};
    uint8_t fields[] = {(uint8_t)(1 << random_below(3)), 1,          1, (uint8_t)-random_below(6),
                        (uint8_t)(8 + random_below(9)),  OPCODE_BASE};
    buffer_append(&header, fields, sizeof fields);
    buffer_append_str(&header, STR("\0\1\1\1\1\0\0\0\1\0\0\1"
                                   "\0"
                                   "a.c\0\0\0\0"
                                   "b.h\0\0\0\0"
                                   "\0"));
    append_number(&body, 4, 2);
    append_number(&body, header.size, 4);
    buffer_append_str(&body, buffer_view(&header));
    for (uint64_t sequence = SEQUENCES; sequence; sequence--) {
        buffer_append_str(&body, STR("\0\x09\x02"));
        append_number(&body, sequence * SEQUENCE_ROOM, 8);
        append_instruction(&body, DW_LNS_advance_line, 20000);
        for (uint64_t left = random_below(100); left; left--)
            append_random_instruction(&body);
        buffer_append_str(&body, STR("\0\x01\x01"));
    }
    append_number(&table, body.size, 4);
    buffer_append_str(&table, buffer_view(&body));
    buffer_deinit(&header);
    buffer_deinit(&body);
    return table;
}

static void expect_position(struct str table, struct spans wanted, uint64_t address, Dwarf_Line row) {
    const struct span code = {SEQUENCE_ROOM, UINT64_MAX, 0};
    struct line_rows rows = {0};
    assert_true(line_program_run(
        &(struct line_query){cursor_over(table, false), wanted, {&code, 1}, &(struct hash_map){0}}, &rows));
    const struct span *found = spans_find(spans_of(&rows.spans), address);
    assert_int_equal(found != NULL, row != NULL);
    if (found) {
        Dwarf_Unsigned file = 0, line = 0, column = 0;
        Dwarf_Error cause = NULL;
        dwarf_line_srcfileno(row, &file, &cause);
        dwarf_lineno(row, &line, &cause);
        dwarf_lineoff_b(row, &column, &cause);
        struct source_position expected = {(uint32_t)file, (uint32_t)line, (uint32_t)column};
        assert_memory_equal(&rows.positions.items[found->value], &expected, sizeof expected);
    }
    line_rows_deinit(&rows);
}

// A row holds up to the next one's address. After the end of a sequence nothing does.
static size_t compare_rows(struct str table, Dwarf_Line *rows, Dwarf_Signed count) {
    size_t compared = 0;
    for (Dwarf_Signed i = 0; i < count; i++) {
        Dwarf_Addr start = 0, end = 0;
        Dwarf_Bool ends_sequence = false;
        Dwarf_Error cause = NULL;
        dwarf_lineaddr(rows[i], &start, &cause);
        dwarf_lineendsequence(rows[i], &ends_sequence, &cause);
        if (!ends_sequence)
            dwarf_lineaddr(rows[i + 1], &end, &cause);
        if (start == end)
            continue;
        uint64_t address = ends_sequence ? start : start + random_below(end - start);
        const struct span point = {address, address + 1, 0}, all = {0, UINT64_MAX, 0};
        expect_position(table, (struct spans){&point, 1}, address, ends_sequence ? NULL : rows[i]);
        expect_position(table, (struct spans){&all, 1}, address, ends_sequence ? NULL : rows[i]);
        compared++;
    }
    return compared;
}

static void rows_are_those_of_libdwarf(void **state) {
    (void)state;
    size_t compared = 0;
    for (int round = 0; round < 40; round++) {
        struct buffer table = random_table();
        // One unit, whose root has only a DW_AT_stmt_list of 0.
        struct handle_input input = {false,
                                     8,
                                     {{".debug_info", STR("\x0d\0\0\0\4\0\0\0\0\0\x08\1\0\0\0\0\0")},
                                      {".debug_abbrev", STR("\1\x11\0\x10\x17\0\0\0")},
                                      {".debug_line", buffer_view(&table)}}};
        struct handle handle;
        struct error err;
        assert_true(handle_open(&handle, &input, &err));
        Dwarf_Die root = NULL;
        Dwarf_Line_Context context = NULL;
        Dwarf_Line *rows = NULL;
        Dwarf_Signed count = 0;
        Dwarf_Unsigned version = 0;
        Dwarf_Small tables = 0;
        Dwarf_Error cause = NULL;
        assert_int_equal(dwarf_offdie_b(handle.debug, ROOT_OFFSET, true, &root, &cause), DW_DLV_OK);
        assert_int_equal(dwarf_srclines_b(root, &version, &tables, &context, &cause), DW_DLV_OK);
        assert_int_equal(dwarf_srclines_from_linecontext(context, &rows, &count, &cause), DW_DLV_OK);
        compared += compare_rows(buffer_view(&table), rows, count);
        dwarf_srclines_dealloc_b(context);
        dwarf_dealloc_die(root);
        handle_close(&handle);
        buffer_deinit(&table);
    }
    assert_true(compared > 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_are_those_of_libdwarf)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
