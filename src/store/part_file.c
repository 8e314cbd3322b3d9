#include "store/part_file.h"

#include <errno.h>
#include <zstd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/limits.h"
#include "store/layout.h"

uint64_t part_checksum(struct str bytes, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}

uint32_t part_block_checksum(uint64_t header_checksum, enum part_section section, struct block packed) {
    uint64_t words[] = {htole64(part_checksum(packed.bytes, 0)), htole64(section), htole64(packed.first_key),
                        htole64(packed.last_key)};
    return (uint32_t)part_checksum((struct str){(const char *)words, sizeof words}, header_checksum);
}

struct part_rank part_rank_of(struct arena *arena, const struct part_header *header) {
    return (struct part_rank){header->problem.size ? header->described_bytes / 2 + 1 : QUALITY_COMPLETE,
                              str_copy(arena, header->name)};
}

// `body` is what follows the header, and the sections must fill it.
static bool parse_header(struct part_file *file, struct str bytes, struct cursor *body) {
    struct cursor c = cursor_over(bytes, false);
    struct part_header *header = &file->header;
    header->source_hash = cursor_take(&c, SOURCE_HASH_BYTES);
    header->name = cursor_counted(&c);
    identity_decode(&c, &file->arena, &header->identity);
    header->has_crc = cursor_u8(&c);
    header->crc = cursor_u32(&c);
    header->problem = cursor_counted(&c);
    header->described_bytes = cursor_uleb(&c);
    for (struct section_reader *section = file->sections; section < file->sections + SECTION_COUNT; section++) {
        section->dictionary = cursor_take(body, cursor_u32(&c));
        section->dictionary_checksum = cursor_u64(&c);
        section->block_count = cursor_u32(&c);
        section->index = cursor_take(body, (uint64_t)section->block_count * PART_INDEX_ENTRY_BYTES);
        section->blocks = cursor_take(body, cursor_u32(&c));
    }
    return !c.failed && !cursor_left(&c);
}

static bool read_header(struct part_file *file, struct str bytes, struct error *err) {
    struct cursor c = cursor_over(bytes, false);
    if (!str_equal(cursor_take(&c, strlen(PART_MAGIC)), STR(PART_MAGIC)))
        return error_set(err, "damaged store entry: it does not start as one");
    uint32_t version = cursor_u32(&c);
    if (version > PART_VERSION)
        return error_set(err, "stored by a newer psym: its format is version %u, and this psym reads up to %d", version,
                         PART_VERSION);
    uint32_t size = cursor_u32(&c);
    file->header_checksum = cursor_u64(&c);
    struct str header = str_copy(&file->arena, cursor_take(&c, size));
    if (c.failed || version != PART_VERSION || part_checksum(header, version) != file->header_checksum ||
        !parse_header(file, header, &c))
        return error_set(err, "damaged store entry: its header fails the check");
    if (c.failed || cursor_left(&c))
        return error_set(err, "damaged store entry: it is %s than its header says", c.failed ? "shorter" : "longer");
    return true;
}

bool part_file_init_bytes(struct part_file *file, const char *name, struct str bytes, struct error *err) {
    *file = (struct part_file){0};
    file->path = str_copy(&file->arena, str_from(name)).data;
    return read_header(file, bytes, err) || error_prefix(err, "%s", name);
}

bool part_file_init(struct part_file *file, const char *path, struct error *err) {
    *file = (struct part_file){0};
    struct mapped_file mapped;
    if (!mapped_file_init(&mapped, path, err)) {
        file->is_gone = errno == ENOENT;
        return false;
    }
    bool opened = part_file_init_bytes(file, path, mapped.bytes, err);
    file->mapped = mapped;
    return opened;
}

void part_file_deinit(struct part_file *file) {
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        ZSTD_freeDDict(file->sections[i].loaded_dictionary);
        buffer_deinit(&file->sections[i].unpacked);
        free(file->sections[i].kept);
    }
    ZSTD_freeDCtx(file->decompressor);
    mapped_file_deinit(&file->mapped);
    arena_deinit(&file->arena);
}

bool part_file_reject(struct part_file *file) {
    file->is_damaged = true;
    return false;
}

bool part_file_check(const struct part_file *file, struct error *err) {
    return !file->is_damaged || error_set(err, "%s: damaged store entry: a block fails the check", file->path);
}

struct index_entry {
    uint64_t last_key;
    uint32_t end, checksum;
};

static struct index_entry index_entry(const struct section_reader *section, size_t index) {
    struct cursor c = cursor_at(section->index, index * PART_INDEX_ENTRY_BYTES, false);
    struct index_entry entry = {.last_key = cursor_u64(&c)};
    entry.end = cursor_u32(&c);
    entry.checksum = cursor_u32(&c);
    return entry;
}

// A damaged index may lead anywhere. Only the checksum of the block that it leads to shows that it was right.
static size_t search_index(const struct section_reader *section, uint64_t key) {
    size_t low = 0;
    for (size_t high = section->block_count - 1; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (index_entry(section, middle).last_key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool find_packed(const struct part_file *file, enum part_section kind, uint64_t key, struct block *out) {
    const struct section_reader *section = &file->sections[kind];
    size_t index = search_index(section, key);
    struct index_entry entry = index_entry(section, index);
    struct index_entry before = index ? index_entry(section, index - 1) : (struct index_entry){.last_key = UINT64_MAX};
    *out =
        (struct block){before.last_key + 1, entry.last_key, str_drop(str_take(section->blocks, entry.end), before.end)};
    return out->first_key <= key && key <= out->last_key && entry.end <= section->blocks.size &&
           part_block_checksum(file->header_checksum, kind, *out) == entry.checksum;
}

static bool load_dictionary(struct section_reader *section) {
    if (section->loaded_dictionary || !section->dictionary.size)
        return true;
    if (part_checksum(section->dictionary, 0) == section->dictionary_checksum)
        section->loaded_dictionary = ZSTD_createDDict(section->dictionary.data, section->dictionary.size);
    return section->loaded_dictionary != NULL;
}

static bool unpack(struct part_file *file, struct section_reader *section, struct str *bytes) {
    unsigned long long size = ZSTD_getFrameContentSize(bytes->data, bytes->size);
    if (size == 0 || size > LIMIT_STORE_BLOCK_BYTES || !load_dictionary(section))
        return false;
    if (!file->decompressor && !(file->decompressor = ZSTD_createDCtx()))
        memory_exhausted();
    struct str packed = *bytes;
    char *room = buffer_reserve(&section->unpacked, (size_t)size);
    *bytes = (struct str){room, (size_t)size};
    return ZSTD_decompress_usingDDict(file->decompressor, room, section->unpacked.capacity, packed.data, packed.size,
                                      section->loaded_dictionary) == size;
}

const struct block *part_file_read(struct part_file *file, enum part_section kind, uint64_t key) {
    struct section_reader *section = &file->sections[kind];
    struct block *block = &section->latest;
    if (file->is_damaged || !section->block_count)
        return NULL;
    if (block->bytes.size && block->first_key <= key && key <= block->last_key)
        return block;
    bool is_sound = find_packed(file, kind, key, block) && unpack(file, section, &block->bytes);
    return is_sound || part_file_reject(file) ? block : NULL;
}

const struct kept_block *part_file_keep(struct part_file *file, enum part_section kind, uint64_t key,
                                        void (*decode)(struct cursor *c, struct arena *arena, struct kept_block *out)) {
    struct section_reader *section = &file->sections[kind];
    if (file->is_damaged || !section->block_count)
        return NULL;
    if (!section->kept)
        section->kept = memory_zeroed(section->block_count, sizeof(struct kept_block *));
    struct kept_block **kept = &section->kept[search_index(section, key)];
    if (*kept && (*kept)->first_key <= key && key <= (*kept)->last_key)
        return *kept;
    const struct block *block = part_file_read(file, kind, key);
    if (!block)
        return NULL;
    *kept = arena_alloc(&file->arena, 1, sizeof **kept);
    **kept = (struct kept_block){.first_key = block->first_key, .last_key = block->last_key};
    struct cursor c = cursor_over(block->bytes, false);
    decode(&c, &file->arena, *kept);
    return (!c.failed && !cursor_left(&c)) || part_file_reject(file) ? *kept : NULL;
}
