// search/scan.h: an index of all files below the search path, or of all parts in the store.
// Each half is built on first use:
// the names need only the directories, and the identities need every file's headers, which workers read.
#pragma once

#include "base/string_pool.h"
#include "object/identity.h"

struct scanned_binary {
    struct str path;
    struct identity identity;
};

// Several paths under one key, in the order in which they were added.
struct path_index {
    struct string_pool keys;
    VEC(str_list) paths;
};

// Zeroed at first, but for the roots and their sysroot, or else a store.
struct scan {
    const str_list *roots;
    const char *sysroot, *store;
    bool is_listed, is_identified;
    str_list files;
    VEC(struct scanned_binary) binaries;
    struct path_index by_name, by_id;
    struct arena arena;
};

// Both append paths that end in a NUL. `key` is from name_key(), and `id` is bytes.
void scan_find_by_name(struct scan *scan, struct str key, str_list *out);
void scan_find_by_id(struct scan *scan, struct str id, str_list *out);
// Fills `files` and `binaries`.
void scan_identify(struct scan *scan);
void scan_deinit(struct scan *scan);
