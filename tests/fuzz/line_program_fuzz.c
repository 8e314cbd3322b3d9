// Runs a DWARF line program, in both byte orders. The rows must be flat, and lie within what was wanted.
#include "symbols/dwarf/line_program.h"

static void run(struct str program, bool big_endian) {
    static const struct span wanted[] = {{0x1100, 0x1101}, {0x1200, 0x1400}, {0x1500, UINT64_MAX}};
    static const struct span code = {0x1000, UINT64_MAX};
    struct hash_map line_by_address = {0};
    hash_map_add(&line_by_address, 0x1200, 20);
    struct line_query query = {cursor_at(program, 0, big_endian), {wanted, 3}, {&code, 1}, &line_by_address};
    struct line_rows rows = {0};
    if (line_program_run(&query, &rows)) {
        uint64_t end = 0;
        vec_for (row, &rows.spans) {
            const struct span *around = spans_find(query.wanted, row->start);
            if (row->start < end || row->end <= row->start || !around || row->end > around->end ||
                row->value >= rows.positions.count)
                abort();
            end = row->end;
        }
    }
    line_rows_deinit(&rows);
    hash_map_deinit(&line_by_address);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run((struct str){(const char *)data, size}, false);
    run((struct str){(const char *)data, size}, true);
    return 0;
}
