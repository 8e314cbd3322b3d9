// base/file.h: reading files whole. Errors name the file.
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"
#include "base/error.h"

// A regular file's bytes, read-only. If the file is cut short meanwhile, the lost pages read as zeros
// instead of raising SIGBUS; ask mapped_file_changed() before believing what was read.
struct mapped_file {
    struct str bytes;
    struct stat status;
};

// Refuses all but regular files without opening them, so that no FIFO blocks and no device is touched.
bool mapped_file_init(struct mapped_file *file, const char *path, struct error *err);
// Safe on a zeroed file, and after a failed init.
void mapped_file_deinit(struct mapped_file *file);
// Whether the file was written to since it was mapped. Replacing it by another file does not count.
bool mapped_file_changed(const struct mapped_file *file, const char *path);

// Appends all that `path` holds, be it a pipe or "-" for stdin. More than `limit` bytes is an error.
bool file_read(const char *path, size_t limit, struct buffer *out, struct error *err);

// In nanoseconds since 1970. 0 for what is no regular file, such as "-".
int64_t file_modified_at(const char *path);
int64_t time_in_nanoseconds(struct timespec time);

// Continues after short writes and signals. On failure errno says why.
bool file_write_all(int descriptor, struct str bytes);

static inline bool file_is_same(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
