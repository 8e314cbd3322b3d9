// base/atomic_file.h: writing a file so that it appears whole or not at all.
#pragma once

#include "base/error.h"
#include "base/str.h"

enum durability {
    WRITE_CACHED,  // For what can be made again. It is whole after any crash of psym, if not of the machine.
    WRITE_SYNCED,  // On the disk before it gets its name. That name is safe once its directory is synced.
};

// Writes a temporary file beside `path` and renames it. After a failure or a signal other than SIGKILL,
// `path` is as it was and no temporary file stays. A replaced file keeps its mode, and a symlink is followed.
// "-" is stdout; it, devices and FIFOs are written to directly.
bool atomic_file_write(const char *path, struct str bytes, enum durability durability, struct error *err);

// Temporary files start with this. One that stays was left by SIGKILL or a crash of the machine.
#define ATOMIC_FILE_PREFIX ".psym-tmp-"

// Creates `path` and the directories above it, as `mkdir -p` does.
bool directory_create(const char *path, struct error *err);
