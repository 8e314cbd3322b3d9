// base/compress.h: the compression formats that psym meets. All functions are thread-safe.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum compression { COMPRESSION_NONE, COMPRESSION_ZLIB, COMPRESSION_GZIP, COMPRESSION_ZSTD, COMPRESSION_XZ };

// The format whose magic number `bytes` start with. zlib has none.
enum compression compression_of(struct str bytes);

// Appends what `input` holds, joining several gzip members, zstd frames or xz streams.
// Fails if the input is damaged, is cut short, has other bytes after it, or holds more than `limit` bytes.
bool decompress(enum compression format, struct str input, size_t limit, struct buffer *out, struct error *err);

// For a stream whose size is known: fails unless it fills `out` exactly. zlib or zstd.
bool decompress_exactly(enum compression format, struct str input, char *out, size_t size, struct error *err);

// Between its first step and its end, the decoder neither allocates nor frees.
struct decoder_watcher {
    void *context;
    void (*stepped)(void *context, size_t filled);  // Every few megabytes.
    void (*ended)(void *context);
};

// As decompress_exactly().
bool decompress_watched(enum compression format, struct str input, char *out, size_t size,
                        const struct decoder_watcher *watcher, struct error *err);

// Appends one gzip member that holds `texts` one after another. They are compressed in pieces of a fixed size,
// side by side, so the bytes do not depend on the number of workers.
void gzip_compress(const struct str *texts, size_t count, struct buffer *out);

// The CRC-32 of gzip and of .gnu_debuglink.
uint32_t crc32_of(struct str bytes);
