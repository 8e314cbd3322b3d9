// search/places.h: the paths at which a binary is likely to be, by the conventions of pprof, GDB, perf and Xcode.
// A build ID enters a path only as hex. The functions append paths, which need not exist.
#pragma once

#include "search/search.h"

// Zeroed at first, but for `options`.
struct places {
    const struct search_options *options;
    str_list paths;
    struct arena arena;
};

// In the directories of the search path, and under the sysroot.
void places_add_supplied(struct places *places, const struct wanted *wanted);
// Where nobody asked psym to look. Some are only for a search by ID. Nothing under --no-default-paths.
void places_add_default(struct places *places, const struct wanted *wanted);
// Where the debug file of a stripped file is kept: beside it, or where the system keeps them.
void places_add_debug_files(struct places *places, const struct part *stripped);
// A path that an input names, read under the sysroot if there is one, and else only as a default place.
void places_add_recorded(struct places *places, struct str path);
__attribute__((format(printf, 2, 3))) void places_add(struct places *places, const char *format, ...);
void places_deinit(struct places *places);
