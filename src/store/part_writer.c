#include "store/part_writer.h"

#include <zdict.h>
#include <zstd.h>

#include "base/limits.h"
#include "base/workers.h"

enum {
    LEVEL = 3,
    BATCH_BLOCKS = 512,
    // Blocks are too small to compress well alone, so each section has a dictionary: a sample of its own blocks,
    // with the statistics of a second sample. zstd's trainers would take longer than all the rest.
    SMALLEST_SECTION_WITH_DICTIONARY = 16 << 10,
    SMALLEST_DICTIONARY = 1 << 10,
    STATISTICS_BYTES = 128 << 10,
    LARGEST_DICTIONARY = 128 << 10,
    DICTIONARY_SHARE = 64,
};

uint64_t section_start_block(struct section_writer *section, uint64_t key) {
    vec_push(&section->starts, (struct block_start){section->starts.count ? key : 0, section->bytes.size});
    return vec_last(&section->starts)->first_key;
}

size_t section_block_size(const struct section_writer *section) {
    return section->starts.count ? section->bytes.size - vec_last(&section->starts)->offset : 0;
}

static struct block block_at(const struct section_writer *section, size_t index) {
    const struct block_start *start = &section->starts.items[index];
    bool is_last = index + 1 == section->starts.count;
    size_t end = is_last ? section->bytes.size : start[1].offset;
    return (struct block){start->first_key, is_last ? UINT64_MAX : start[1].first_key - 1,
                          (struct str){section->bytes.data + start->offset, end - start->offset}};
}

struct packed_section {
    const struct section_writer *plain;
    struct buffer dictionary;
    ZSTD_CDict *loaded_dictionary;
    size_t *sizes;  // Of each block, once compressed.
    uint64_t total_size;
};

// A run of blocks that one thread compresses.
struct batch {
    struct packed_section *section;
    size_t first, end;
    struct buffer bytes;
};

typedef VEC(size_t) size_list;

// Takes whole blocks at even distances, about `wanted` bytes in all.
static void sample_blocks(const struct section_writer *section, size_t wanted, size_t first, struct buffer *bytes,
                          size_list *sizes) {
    for (size_t i = first; i < section->starts.count; i += section->bytes.size / wanted + 1) {
        struct str block = str_take(block_at(section, i).bytes, wanted / 2);
        buffer_append_str(bytes, block);
        vec_push(sizes, block.size);
    }
}

static void make_dictionary(void *context, size_t index) {
    struct packed_section *section = (struct packed_section *)context + index;
    if (section->plain->bytes.size < SMALLEST_SECTION_WITH_DICTIONARY)
        return;
    size_t wanted = section->plain->bytes.size / DICTIONARY_SHARE;
    wanted = wanted < LARGEST_DICTIONARY ? wanted : LARGEST_DICTIONARY;
    if (wanted < SMALLEST_DICTIONARY || index == SECTION_SYMBOLS ||
        index == SECTION_BRANCHES)  // Addresses do not repeat.
        wanted = SMALLEST_DICTIONARY;
    struct buffer content = {0}, samples = {0};
    size_list sizes = {0};
    sample_blocks(section->plain, wanted, 0, &content, &sizes);
    sizes.count = 0;
    sample_blocks(section->plain, STATISTICS_BYTES, 1, &samples, &sizes);
    size_t room = content.size + SMALLEST_DICTIONARY;
    size_t size = ZDICT_finalizeDictionary(buffer_reserve(&section->dictionary, room), room, content.data, content.size,
                                           samples.data, sizes.items, (unsigned)sizes.count,
                                           (ZDICT_params_t){.compressionLevel = LEVEL});
    if (!ZDICT_isError(size))  // It refuses samples that do not compress.
        section->loaded_dictionary = ZSTD_createCDict(section->dictionary.data, size, LEVEL);
    section->dictionary.size = section->loaded_dictionary ? size : 0;
    vec_deinit(&sizes);
    buffer_deinit(&samples);
    buffer_deinit(&content);
}

static void compress_batch(void *context, size_t index) {
    struct batch *batch = (struct batch *)context + index;
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    if (!compressor)
        memory_exhausted();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_dictIDFlag, 0);
    ZSTD_CCtx_refCDict(compressor, batch->section->loaded_dictionary);
    for (size_t i = batch->first; i < batch->end; i++) {
        struct str plain = block_at(batch->section->plain, i).bytes;
        size_t room = ZSTD_compressBound(plain.size);
        size_t size = ZSTD_compress2(compressor, buffer_reserve(&batch->bytes, room), room, plain.data, plain.size);
        if (ZSTD_isError(size))  // With room for the worst case, only an allocation can fail.
            memory_exhausted();
        batch->bytes.size += size;
        batch->section->sizes[i] = size;
    }
    ZSTD_freeCCtx(compressor);
}

struct packing {
    struct packed_section sections[SECTION_COUNT];
    VEC(struct batch) batches;
};

static void pack(struct packing *packing, const struct section_writer *sections) {
    for (size_t kind = 0; kind < SECTION_COUNT; kind++) {
        size_t count = sections[kind].starts.count;
        struct packed_section *section = &packing->sections[kind];
        *section = (struct packed_section){.plain = &sections[kind], .sizes = memory_zeroed(count, sizeof(size_t))};
        for (size_t first = 0; first < count; first += BATCH_BLOCKS)
            vec_push(&packing->batches,
                     (struct batch){section, first, count - first < BATCH_BLOCKS ? count : first + BATCH_BLOCKS});
    }
    threads_run(SECTION_COUNT, make_dictionary, packing->sections);
    threads_run(packing->batches.count, compress_batch, packing->batches.items);
    vec_for (batch, &packing->batches)
        batch->section->total_size += batch->bytes.size;
}

static bool fits_format(const struct packing *packing, struct error *err) {
    for (const struct packed_section *section = packing->sections; section < packing->sections + SECTION_COUNT;
         section++) {
        if (section->total_size > UINT32_MAX)
            return error_set(err, "too large for the store, which takes 4 GiB in one section");
        for (size_t i = 0; i < section->plain->starts.count; i++)
            if (block_at(section->plain, i).bytes.size > LIMIT_STORE_BLOCK_BYTES)
                return error_set(err, "it has a name longer than the store's %zu MiB", LIMIT_STORE_BLOCK_BYTES >> 20);
    }
    return true;
}

static void append_fixed(struct buffer *out, uint64_t value, size_t width) {
    value = htole64(value);
    buffer_append(out, &value, width);
}

// Returns the header's checksum.
static uint64_t write_header(const struct part_header *header, const struct packing *packing, struct buffer *out) {
    struct buffer body = {0};
    buffer_append_str(&body, header->source_hash);
    buffer_append_counted(&body, header->name);
    identity_encode(&header->identity, &body);
    append_fixed(&body, header->has_crc, 1);
    append_fixed(&body, header->crc, 4);
    buffer_append_counted(&body, header->problem);
    buffer_append_uleb(&body, header->described_bytes);
    for (size_t kind = 0; kind < SECTION_COUNT; kind++) {
        const struct packed_section *section = &packing->sections[kind];
        append_fixed(&body, section->dictionary.size, 4);
        append_fixed(&body, part_checksum(buffer_view(&section->dictionary), 0), 8);
        append_fixed(&body, section->plain->starts.count, 4);
        append_fixed(&body, section->total_size, 4);
    }
    uint64_t checksum = part_checksum(buffer_view(&body), PART_VERSION);
    buffer_append_str(out, STR(PART_MAGIC));
    append_fixed(out, PART_VERSION, 4);
    append_fixed(out, body.size, 4);
    append_fixed(out, checksum, 8);
    buffer_append_str(out, buffer_view(&body));
    buffer_deinit(&body);
    return checksum;
}

static void write_section(const struct packing *packing, enum part_section kind, uint64_t header_checksum,
                          struct buffer *out) {
    const struct packed_section *section = &packing->sections[kind];
    buffer_append_str(out, buffer_view(&section->dictionary));
    size_t end = 0;
    vec_for (batch, &packing->batches) {
        struct cursor packed = cursor_over(buffer_view(&batch->bytes), false);
        for (size_t i = batch->first; batch->section == section && i < batch->end; i++) {
            struct block block = block_at(section->plain, i);
            block.bytes = cursor_take(&packed, section->sizes[i]);
            end += block.bytes.size;
            append_fixed(out, block.last_key, 8);
            append_fixed(out, end, 4);
            append_fixed(out, part_block_checksum(header_checksum, kind, block), 4);
        }
    }
    vec_for (batch, &packing->batches)
        if (batch->section == section)
            buffer_append_str(out, buffer_view(&batch->bytes));
}

bool part_write(const struct part_header *header, struct section_writer sections[SECTION_COUNT], struct buffer *out,
                struct error *err) {
    struct packing packing = {0};
    pack(&packing, sections);
    bool fits = fits_format(&packing, err);
    uint64_t checksum = fits ? write_header(header, &packing, out) : 0;
    for (enum part_section kind = 0; kind < SECTION_COUNT; kind++) {
        if (fits)
            write_section(&packing, kind, checksum, out);
        buffer_deinit(&packing.sections[kind].dictionary);
        ZSTD_freeCDict(packing.sections[kind].loaded_dictionary);
        free(packing.sections[kind].sizes);
        buffer_deinit(&sections[kind].bytes);
        vec_deinit(&sections[kind].starts);
    }
    vec_for (batch, &packing.batches)
        buffer_deinit(&batch->bytes);
    vec_deinit(&packing.batches);
    return fits;
}
