// store/part_file.h: the container of a stored part: a header, and sections of compressed, checksummed blocks.
// Each block holds what belongs to one range of keys, which are addresses or record numbers. The file is mapped,
// and a block is read only when one of its keys is asked for. docs/store-format.md is the specification.
#pragma once

#include "base/file.h"
#include "object/identity.h"

#define PART_MAGIC "psympart"

enum { PART_VERSION = 1, PART_INDEX_ENTRY_BYTES = 16 };

enum part_section {
    SECTION_FILES,
    SECTION_FUNCTIONS,
    SECTION_FRAMES,
    SECTION_SYMBOLS,
    SECTION_BRANCHES,
    SECTION_COUNT
};

struct part_header {
    struct identity identity;
    struct str source_hash;
    struct str name;  // The base name of the file itself, not of a symlink to it.
    bool has_crc;
    uint32_t crc;
    struct str problem;        // Why some lines are missing. Empty in a complete part.
    uint64_t described_bytes;  // How much code the frames give a function for.
};

// What decides between two parts that were made from the same bytes.
struct part_rank {
    uint64_t quality;  // 0 for a part that cannot be used.
    struct str name;   // Among equals the lower name wins, so the order of adding does not matter.
};

#define QUALITY_COMPLETE UINT64_MAX

struct part_rank part_rank_of(struct arena *arena, const struct part_header *header);

static inline bool part_rank_is_better(struct part_rank a, struct part_rank b) {
    return a.quality != b.quality ? a.quality > b.quality : str_compare(a.name, b.name) < 0;
}

struct block {
    uint64_t first_key, last_key;
    struct str bytes;
};

struct section_reader {
    struct str dictionary, index, blocks;
    uint64_t dictionary_checksum;
    size_t block_count;
    struct ZSTD_DDict_s *loaded_dictionary;
    struct buffer unpacked;
    struct block latest;       // Its bytes are in `unpacked`. Empty if there is none.
    struct kept_block **kept;  // By block number.
};

// What was decoded from a block, for sections whose keys are asked for in any order.
struct kept_block {
    uint64_t first_key, last_key;
    void *items;
    size_t count;
};

struct part_file {
    const char *path;
    struct part_header header;
    bool is_gone;     // After a failed init: there is no such file, as when it has just been pruned.
    bool is_damaged;  // Set by the first block that is, and never cleared.

    struct mapped_file mapped;
    uint64_t header_checksum;
    struct section_reader sections[SECTION_COUNT];
    struct ZSTD_DCtx_s *decompressor;
    struct arena arena;
};

// Reads only the header. Errors name the file.
bool part_file_init(struct part_file *file, const char *path, struct error *err);
// The same for bytes that outlive `file`.
bool part_file_init_bytes(struct part_file *file, const char *name, struct str bytes, struct error *err);
// Safe after a failed init.
void part_file_deinit(struct part_file *file);

// The block whose range holds `key`, valid until the section is next read. NULL if the section is empty, or if the
// part is damaged.
const struct block *part_file_read(struct part_file *file, enum part_section kind, uint64_t key);
// The same block, decoded on first use and kept as long as the file. `decode` reads all of `c`, or makes it fail,
// and allocates the items in `arena`.
const struct kept_block *part_file_keep(struct part_file *file, enum part_section kind, uint64_t key,
                                        void (*decode)(struct cursor *c, struct arena *arena, struct kept_block *out));
// Records that a block does not hold what it should. Returns false.
bool part_file_reject(struct part_file *file);
// False if any damage was met so far.
bool part_file_check(const struct part_file *file, struct error *err);

// What the writer shares with the reader.
uint64_t part_checksum(struct str bytes, uint64_t seed);
// It covers the block's range of keys too, so the index needs no checksum of its own.
uint32_t part_block_checksum(uint64_t header_checksum, enum part_section section, struct block packed);
