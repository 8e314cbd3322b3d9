// store/part_writer.h: writing the container that store/part_file.h reads. The same blocks give the same bytes,
// for any number of workers.
#pragma once

#include "store/part_file.h"

struct block_start {
    uint64_t first_key;
    size_t offset;
};

// A zeroed section is empty and ready. Its blocks are appended to `bytes`, and none may stay empty.
struct section_writer {
    struct buffer bytes;
    VEC(struct block_start) starts;
};

// Ends the open block, and starts one whose lowest key in use is `key`. Keys must rise.
// Returns the key that the reader will know as the block's first.
uint64_t section_start_block(struct section_writer *section, uint64_t key);
// The bytes in the open block.
size_t section_block_size(const struct section_writer *section);

// Compresses the sections, frees them, and appends the whole part. Fails if they are too large for the format.
bool part_write(const struct part_header *header, struct section_writer sections[SECTION_COUNT], struct buffer *out,
                struct error *err);
