// store/store.h: finding parts in a store. docs/store-format.md describes the directory.
// A store that does not exist is empty. Each function appends paths that live in `arena` and end in a NUL, in an
// order that depends only on what is stored. Where one file was stored twice, only the better part is given.
// A path is a lead and no proof: the part may be damaged, or pruned by now, and its identity has the last word.
#pragma once

#include "base/str.h"

// `option` if it is given, else PSYM_STORE, else psym in the user's data directory. NULL if there is none.
const char *store_directory(struct arena *arena, const char *option);

// `id` is a build ID as bytes, the text of a Go build ID, or the content hash that stands in for a missing ID.
// Neither this nor store_find_by_name() gets slower as the store grows. `store` may be NULL in all of them.
void store_find_by_id(const char *store, struct str id, struct arena *arena, str_list *part_paths);
// The same for an ID as people write it: hex digits in either case, with or without 0x or the dashes of a UUID, or else
// a Go build ID. False if nothing is found and `text` looks like no ID at all.
bool store_find_by_id_text(const char *store, struct str text, struct arena *arena, str_list *part_paths);
// `key` is from name_key(). A part is found by each name that its file was added under.
void store_find_by_name(const char *store, struct str key, struct arena *arena, str_list *part_paths);
void store_list_parts(const char *store, struct arena *arena, str_list *part_paths);
