#include "store/part_codec.h"

#include "base/limits.h"
#include "base/workers.h"

enum { VERIFIED_BLOCKS = 1024 };

struct encoding {
    const struct part_contents *contents;
    struct section_writer sections[SECTION_COUNT];
};

static void write_named_sections(struct encoding *encoding) {
    const struct part_contents *contents = encoding->contents;
    struct catalog catalog;
    catalog_init(&catalog, &contents->frames, &contents->symbols);
    catalog_write(&catalog, &encoding->sections[SECTION_FILES], &encoding->sections[SECTION_FUNCTIONS]);
    frame_section_write(&contents->frames, &catalog, &encoding->sections[SECTION_FRAMES]);
    symbol_section_write(&contents->symbols, &catalog, &encoding->sections[SECTION_SYMBOLS]);
    catalog_deinit(&catalog);
}

static void write_half(void *context, size_t index) {
    struct encoding *encoding = context;
    if (index == 0)
        write_named_sections(encoding);
    else
        branch_section_write(&encoding->contents->branches, &encoding->sections[SECTION_BRANCHES]);
}

static bool is_too_deep(const struct frame_table *frames) {
    uint16_t *depths = memory_zeroed(frames->scopes.count, sizeof *depths), depth = 0;
    for (size_t i = 0; i < frames->scopes.count && depth <= LIMIT_INLINE_DEPTH; i++) {
        uint32_t parent = frames->scopes.items[i].parent;
        depth = depths[i] = parent == NO_SCOPE ? 1 : (uint16_t)(depths[parent] + 1);
    }
    free(depths);
    return depth > LIMIT_INLINE_DEPTH;
}

bool part_encode(const struct part_contents *contents, struct buffer *out, struct error *err) {
    if (is_too_deep(&contents->frames))
        return error_set(err, "an address has more than %d frames", LIMIT_INLINE_DEPTH);
    struct encoding encoding = {contents};
    threads_run(2, write_half, &encoding);
    struct part_header header = contents->header;
    header.described_bytes = 0;
    vec_for (row, &contents->frames.rows)
        header.described_bytes += row->scope == NO_SCOPE ? 0 : row->end - row->start;
    return part_write(&header, encoding.sections, out, err);
}

// Returns the last key of the last block that it checked, which is UINT64_MAX at the end and after damage.
static uint64_t check_blocks(struct part_file *file, enum part_section section, uint64_t key, size_t most) {
    const struct block *block = part_file_read(file, section, key);
    while (block && block->last_key != UINT64_MAX && --most)
        block = part_file_read(file, section, block->last_key + 1);
    return block ? block->last_key : UINT64_MAX;
}

// A piece at a time, since all the frames of a large program take hundreds of megabytes.
static void visit_frames(struct part_file *file) {
    for (struct span piece = {0}; piece.end != UINT64_MAX; piece.start = piece.end) {
        uint64_t last = check_blocks(file, SECTION_FRAMES, piece.start, VERIFIED_BLOCKS);
        piece.end = last == UINT64_MAX ? last : last + 1;
        struct frame_table table = {0};
        frame_section_read(file, (struct spans){&piece, 1}, &table);
        frame_table_deinit(&table);
    }
}

bool part_verify(struct part_file *file, struct error *err) {
    check_blocks(file, SECTION_FILES, 0, SIZE_MAX);
    check_blocks(file, SECTION_FUNCTIONS, 0, SIZE_MAX);
    visit_frames(file);
    symbol_section_visit(file);
    branch_list branches = {0};
    branch_section_read(file, 0, UINT64_MAX, &branches);
    vec_deinit(&branches);
    return part_file_check(file, err);
}
