#include "symbols/dwarf/line_program.h"

#include <dwarf.h>

enum { OPCODES = 256 };

struct header {
    uint8_t instruction_size, opcode_base;
    struct str operand_counts;
    // What each special opcode adds. Working it out for each row would take a division.
    struct {
        uint32_t address, line;
    } steps[OPCODES];
};

struct machine {
    const struct line_query *query;
    struct line_rows *out;
    uint64_t address;
    struct source_position position;

    // The last row, which holds until the next one's address.
    uint64_t row_address;
    struct source_position row_position;

    bool in_sequence;
    bool is_misfit;  // The sequence is of another function than the one at its address.
    bool *is_found;  // For each wanted span: whether one row of a fitting sequence holds all of it.
    size_t unfound;
    size_t next_wanted;
    uint64_t next_address;  // Nothing below it is wanted in this sequence.
};

// Leaves the cursor over the program alone. The tables of directories and files are libdwarf's to read.
static bool read_header(struct cursor *c, struct header *header, uint16_t *version) {
    size_t offset_size = 4;
    uint64_t length = cursor_u32(c);
    if (length == UINT32_MAX)
        length = cursor_uint(c, offset_size = 8);
    *c = cursor_over(cursor_take(c, length), c->big_endian);
    *version = cursor_u16(c);
    if (*version >= 5)
        cursor_take(c, 2);  // The sizes of an address and a segment selector.
    struct cursor fields = cursor_over(cursor_take(c, cursor_uint(c, offset_size)), c->big_endian);
    header->instruction_size = cursor_u8(&fields);
    cursor_take(&fields, *version >= 4 ? 2 : 1);         // Operations per instruction, and the default of is_stmt.
    int line_base = (cursor_u8(&fields) ^ 0x80) - 0x80;  // A signed byte.
    unsigned line_range = cursor_u8(&fields);
    header->opcode_base = cursor_u8(&fields);
    header->operand_counts = cursor_take(&fields, header->opcode_base - 1U);
    if (c->failed || fields.failed || *version < 2 || *version > 5 || !line_range)
        return false;
    for (unsigned opcode = header->opcode_base, instructions = 0, line = 0; opcode < OPCODES; opcode++) {
        header->steps[opcode].address = instructions * header->instruction_size;
        header->steps[opcode].line = (uint32_t)line_base + line;
        line = line + 1 < line_range ? line + 1 : 0;
        instructions += line == 0;
    }
    return true;
}

static void aim_at(struct machine *m, size_t wanted) {
    m->next_wanted = wanted;
    m->next_address = wanted < m->query->wanted.count ? m->query->wanted.items[wanted].start : UINT64_MAX;
}

static void begin_sequence(struct machine *m) {
    m->in_sequence = true;
    bool is_live = spans_find(m->query->code, m->address);
    aim_at(m, is_live ? spans_seek(m->query->wanted, m->address) : m->query->wanted.count);
    uint32_t line = hash_map_get(m->query->line_by_address, m->address);
    m->is_misfit = line != HASH_MAP_ABSENT && m->position.line < line;
}

// The last row ends here, and may hold wanted addresses.
static void keep_last_row(struct machine *m) {
    struct spans wanted = m->query->wanted;
    size_t next = m->next_wanted, kept = m->out->spans.count;
    for (; next < wanted.count && wanted.items[next].start < m->address; next++) {
        const struct span *range = &wanted.items[next];
        struct span piece = {range->start > m->row_address ? range->start : m->row_address,
                             range->end < m->address ? range->end : m->address,
                             (uint64_t)m->is_misfit << 32 | m->out->positions.count};
        if (piece.start < piece.end)
            vec_push(&m->out->spans, piece);
        if (piece.start == range->start && piece.end == range->end && !m->is_misfit && !m->is_found[next]) {
            m->is_found[next] = true;
            m->unfound--;
        }
        if (range->end > m->address)
            break;
    }
    if (m->out->spans.count > kept)
        vec_push(&m->out->positions, m->row_position);
    aim_at(m, next);
}

static inline void emit_row(struct machine *m) {
    if (!m->in_sequence)
        begin_sequence(m);
    else if (m->address > m->next_address)
        keep_last_row(m);
    m->row_address = m->address;
    m->row_position = m->position;
}

static void reset(struct machine *m) {
    m->address = 0;
    m->position = (struct source_position){.file = 1, .line = 1};
    m->in_sequence = false;
}

static void run_extended_opcode(struct machine *m, struct str instruction, bool big_endian) {
    struct cursor c = cursor_over(instruction, big_endian);
    uint8_t opcode = cursor_u8(&c);
    if (opcode == DW_LNE_end_sequence) {
        emit_row(m);
        reset(m);
    } else if (opcode == DW_LNE_set_address) {
        m->address = cursor_uint(&c, cursor_left(&c));
        m->in_sequence &= m->address >= m->row_address;  // Addresses never fall within a sequence.
    }
}

bool line_program_run(const struct line_query *query, struct line_rows *out) {
    struct cursor program = query->program;
    struct header header = {0};
    if (!read_header(&program, &header, &out->version))
        return false;
    struct cursor c = program;  // A copy whose address is not taken can stay in registers.
    struct machine m = {.query = query,
                        .out = out,
                        .is_found = memory_zeroed(query->wanted.count, sizeof(bool)),
                        .unfound = query->wanted.count};
    for (reset(&m); cursor_left(&c) && m.unfound;) {
        uint8_t opcode = cursor_u8(&c);
        if (opcode >= header.opcode_base) {
            m.address += header.steps[opcode].address;
            m.position.line += header.steps[opcode].line;
            emit_row(&m);
            continue;
        }
        switch (opcode) {
        case 0:
            run_extended_opcode(&m, cursor_counted(&c), c.big_endian);
            break;
        case DW_LNS_copy:
            emit_row(&m);
            break;
        case DW_LNS_advance_pc:
            m.address += cursor_uleb(&c) * header.instruction_size;
            break;
        case DW_LNS_advance_line:
            m.position.line += (uint32_t)cursor_sleb(&c);
            break;
        case DW_LNS_set_file:
            m.position.file = (uint32_t)cursor_uleb(&c);
            break;
        case DW_LNS_set_column:
            m.position.column = (uint32_t)cursor_uleb(&c);
            break;
        case DW_LNS_negate_stmt:
            break;
        case DW_LNS_const_add_pc:
            m.address += header.steps[OPCODES - 1].address;
            break;
        case DW_LNS_fixed_advance_pc:
            m.address += cursor_u16(&c);
            break;
        default:
            for (uint8_t left = (uint8_t)header.operand_counts.data[opcode - 1]; left; left--)
                cursor_uleb(&c);
        }
    }
    free(m.is_found);
    span_list_flatten(&out->spans);
    vec_for (span, &out->spans)
        span->value &= UINT32_MAX;
    return !c.failed;
}

void line_rows_deinit(struct line_rows *rows) {
    vec_deinit(&rows->spans);
    vec_deinit(&rows->positions);
}
