// search/gather.h: going through the places in order, and opening what is there.
#pragma once

#include "search/debuginfod.h"
#include "search/places.h"
#include "search/scan.h"
#include "search/shelf.h"

struct search {
    const struct search_options *options;
    struct companion_finder finder;
    struct shelf shelf;
    struct scan scan, store_scan;
    struct string_pool folders;  // The current one and those of the profiles, each with a scan of its own files.
    VEC(struct scan) folder_scans;
    struct debuginfod debuginfod;
    str_list given_files;  // BINARY, and the entries of the search path that are files.

    VEC(struct binary *) binaries;
    struct string_pool binary_keys;
    VEC(struct findings *) answers;
    struct string_pool questions;
    struct arena arena;
};

enum tier { TIER_STORE, TIER_LIKELY, TIER_SCAN, TIER_DEFAULT, TIER_NEARBY, TIER_NETWORK, TIER_COUNT };

// Zeroed at first.
struct gathered {
    part_list parts;  // Each once, in the order in which they were found.
    struct hash_map seen;
    str_list damaged;
};

// Adds the paths at which a tier may have the wanted ID.
void tier_add_places(struct search *search, enum tier tier, const struct wanted *wanted, struct places *places);

// These add parts that can have run, and no companions.
void gather_path(struct search *search, const char *path, enum shelf_kind kind, struct gathered *out);
void gather_by_id(struct search *search, const struct wanted *wanted, bool thorough, struct gathered *out);
void gather_by_name(struct search *search, const struct wanted *wanted, enum source source, struct gathered *out);
// The file that the .gnu_debuglink of `stripped` names, if its CRC fits.
void gather_by_debuglink(struct search *search, const struct part *stripped, struct gathered *out);
void gathered_deinit(struct gathered *gathered);

// The `find` of `search.finder`.
bool find_companion(void *search, const struct companion_request *request);
