// A part that is read from its file.
#include "binary/part.h"
#include "symbols/debug_map.h"
#include "symbols/dwarf/dwarf.h"
#include "symbols/go_frames.h"

struct file_part {
    struct part part;
    struct object *object;
    const struct companion_finder *finder;
    struct dwarf *dwarf;
    bool has_symbols, has_crc;
    struct symbol_table symbols;
    uint32_t crc;
};

static struct file_part *file_of(struct part *part) {
    return (struct file_part *)part;
}

struct symbol_table *file_part_symbols(struct part *part) {
    struct file_part *file = file_of(part);
    if (!file->has_symbols) {
        symbol_list symbols = {0};
        object_read_symbols(file->object, &symbols);
        symbol_table_init(&file->symbols, &symbols);
        file->has_symbols = true;
    }
    return &file->symbols;
}

static const struct function_symbol *function_at(struct part *part, uint64_t address) {
    return symbol_table_find(file_part_symbols(part), address);
}

static void read_branches(struct part *part, uint64_t first, uint64_t last, branch_list *out) {
    object_read_branches(file_of(part)->object, first, last, out);
}

// The parts of `wanted` that no row of a finished table covers.
static span_list find_gaps(const struct frame_table *table, struct spans wanted) {
    span_list gaps = {0};
    uint64_t at = 0;
    vec_for (row, &table->rows) {
        span_list_add_clipped(&gaps, (struct span){at, row->start, 0}, wanted);
        at = row->end;
    }
    span_list_add_clipped(&gaps, (struct span){at, UINT64_MAX, 0}, wanted);
    return gaps;
}

// Where Go is linked with C, the DWARF or the debug map may know only the C. So the pclntab fills what they leave.
static void read_frames(struct part *part, struct spans wanted, struct frame_table *out) {
    struct file_part *file = file_of(part);
    if (part->identity.has_dwarf) {
        if (!file->dwarf)
            file->dwarf = dwarf_reader_open(file->object, file->finder);
        dwarf_read_frames(file->dwarf, wanted, out);
    } else if (debug_map_is_present(file->object)) {
        debug_map_read_frames(file->object, file->finder, wanted, out);
        frame_table_finish(out);
    }
    span_list gaps = file->object->has_go_table ? find_gaps(out, wanted) : (span_list){0};
    if (gaps.count) {
        go_read_frames(file->object, spans_of(&gaps), out);
        frame_table_finish(out);
    }
    vec_deinit(&gaps);
}

static bool file_crc(struct part *part, uint32_t *out) {
    struct file_part *file = file_of(part);
    if (!file->has_crc)
        file->crc = crc32_of(file->object->bytes);
    file->has_crc = true;
    *out = file->crc;
    return true;
}

static bool check(struct part *part, struct error *err) {
    return !object_changed(file_of(part)->object) ||
           error_set(err, "%s: the file changed while it was being read", part->origin);
}

static void rest(struct part *part) {
    dwarf_reader_close(file_of(part)->dwarf);
    file_of(part)->dwarf = NULL;
}

static void close_part(struct part *part) {
    struct file_part *file = file_of(part);
    rest(part);
    symbol_table_deinit(&file->symbols);
    object_close(file->object);
    free(file);
}

struct part *file_part_open(struct object *object, const struct companion_finder *finder) {
    static const struct part_source source = {function_at, read_branches, read_frames, file_crc,
                                              check,       rest,          close_part};
    struct file_part *file = memory_zeroed(1, sizeof *file);
    *file = (struct file_part){.part = {.identity = object->identity, .origin = object->path, .source = &source},
                               .object = object,
                               .finder = finder};
    file->part.name = path_base_name(str_from(object->path));
    return &file->part;
}
