// Reads a stored part. Checksums would turn away nearly every random change, so the mutator changes what is inside
// the header or a block, and seals the part again.
#include <endian.h>

#include "base/workers.h"
#include "store/part_codec.h"

enum { VERSION_AT = 8, HEADER_CHECKSUM_AT = 16, HEADER_AT = 24, GROWTH_BYTES = 64 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

static void check_table(const struct frame_table *table) {
    size_t strings = string_pool_count(&table->strings);
    uint64_t end = 0;
    vec_for (row, &table->rows) {
        if (row->start < end || row->end <= row->start || row->position.file >= strings ||
            (row->scope != NO_SCOPE && row->scope >= table->scopes.count))
            abort();
        end = row->end;
    }
    vec_for (scope, &table->scopes)
        if (scope->name >= strings || scope->call.file >= strings ||
            (scope->parent != NO_SCOPE && scope->parent >= (size_t)(scope - table->scopes.items)))
            abort();
}

static void ask(struct part_file *file, struct span range) {
    struct frame_table table = {0};
    frame_section_read(file, (struct spans){&range, 1}, &table);
    check_table(&table);
    frame_table_deinit(&table);

    const struct function_symbol *symbol = symbol_section_find(file, range.start);
    if (symbol && (range.start < symbol->start || range.start >= symbol->end || !symbol->name_count))
        abort();

    branch_list branches = {0};
    branch_section_read(file, range.start, range.end, &branches);
    vec_for (branch, &branches)
        if (branch->end < range.start || branch->end > range.end ||
            (branch > branches.items && branch->end <= branch[-1].end))
            abort();
    vec_deinit(&branches);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct part_file file;
    struct error err;
    if (part_file_init_bytes(&file, "input", (struct str){(const char *)data, size}, &err)) {
        const struct identity *identity = &file.header.identity;
        for (size_t i = 0; i < identity->segment_count && i < 4; i++) {
            const struct segment *segment = &identity->segments[i];
            if (segment->memory_size)
                ask(&file, (struct span){segment->address + segment->memory_size / 2,
                                         segment->address + segment->memory_size, 0});
        }
        ask(&file, (struct span){0, UINT64_MAX, 0});
        part_verify(&file, &err);
    }
    part_file_deinit(&file);
    return 0;
}

// Copies a section, with a change to the block at `victim`, counted down as the blocks pass.
static void copy_section(struct part_file *file, enum part_section kind, size_t *victim, struct section_writer *out) {
    for (const struct block *block = part_file_read(file, kind, 0); block;
         block = block->last_key == UINT64_MAX ? NULL : part_file_read(file, kind, block->last_key + 1)) {
        section_start_block(out, block->first_key);
        size_t size = block->bytes.size;
        uint8_t *copy = memcpy(buffer_reserve(&out->bytes, size + GROWTH_BYTES), block->bytes.data, size);
        out->bytes.size += (*victim)-- ? size : LLVMFuzzerMutate(copy, size, size + GROWTH_BYTES);
    }
}

static void mutate_block(struct str bytes, unsigned seed, struct buffer *out) {
    struct part_file file;
    struct error err;
    if (part_file_init_bytes(&file, "input", bytes, &err)) {
        struct section_writer sections[SECTION_COUNT] = {0};
        size_t count = 1;
        for (size_t kind = 0; kind < SECTION_COUNT; kind++)
            count += file.sections[kind].block_count;
        size_t victim = seed % count;
        for (enum part_section kind = 0; kind < SECTION_COUNT; kind++)
            copy_section(&file, kind, &victim, &sections[kind]);
        part_write(&file.header, sections, out, &err);
    }
    part_file_deinit(&file);
}

static void seal_header(uint8_t *data, size_t size) {
    struct cursor c = cursor_at((struct str){(const char *)data, size}, VERSION_AT, false);
    uint32_t version = cursor_u32(&c), header_size = cursor_u32(&c);
    cursor_seek(&c, HEADER_AT);
    uint64_t checksum = htole64(part_checksum(cursor_take(&c, header_size), version));
    if (!c.failed)
        memcpy(data + HEADER_CHECKSUM_AT, &checksum, sizeof checksum);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    workers_set_count(1);
    struct buffer sealed = {0};
    if (seed % 8)
        mutate_block((struct str){(const char *)data, size}, seed / 8, &sealed);
    if (sealed.size && sealed.size <= room) {
        size = sealed.size;
        memcpy(data, sealed.data, size);
    } else {
        size = LLVMFuzzerMutate(data, size, room);
        seal_header(data, size);
    }
    buffer_deinit(&sealed);
    return size;
}
