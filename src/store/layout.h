// store/layout.h: what the files of a store are called. Every name is hex digits that psym made, so no text from
// a binary becomes a path, and a file with any other name is not psym's.
//
//     builds/EN/ENTRY/SOURCE-CONTENT.part
//     links/KE/KEY/ENTRY-SOURCE-TEXT.link
//
// ENTRY is the build ID, SOURCE the hash of the file that was added, and CONTENT the hash of the part.
// KEY is the hash of something else that leads to the part, and TEXT the hash of how that was spelled.
#pragma once

#include "object/identity.h"

enum { SOURCE_HASH_BYTES = 16 };

enum link_kind { LINK_NAME, LINK_ID };

// What parts and links have in common: which file they are about. Both are hex digits.
struct source_name {
    struct str entry, source;
};

// The hash by which a file is known again: SOURCE_HASH_BYTES bytes.
struct str layout_source_hash(struct arena *arena, struct str bytes);
struct str layout_entry_of_id(struct arena *arena, struct str id);
struct source_name layout_source_name(struct arena *arena, const struct identity *identity, struct str source_hash);

const char *layout_entry_directory(struct arena *arena, const char *store, struct str entry);
const char *layout_part_path(struct arena *arena, const char *store, struct source_name name, struct str part);
const char *layout_link_directory(struct arena *arena, const char *store, enum link_kind kind, struct str key);
const char *layout_link_path(struct arena *arena, const char *directory, struct source_name name, struct str text);

// These two are false for a path that psym would not have made. The result borrows from `path`.
bool layout_parse_part(struct str path, struct source_name *out);
bool layout_parse_link(struct str path, struct source_name *out);

// Whether the name of a part or a link ends in the hash of `bytes`, as it does for the bytes that it was made with.
bool layout_name_fits(struct str path, struct str bytes);

// These append paths, sorted. What cannot be read is empty.
void layout_list(const char *directory, struct arena *arena, str_list *paths);
void layout_list_entry_directories(const char *store, struct arena *arena, str_list *paths);
void layout_list_link_directories(const char *store, struct arena *arena, str_list *paths);
// All parts that were made from one file: more than one only until `store add` has removed the worse.
void layout_list_parts_of(const char *store, struct source_name name, struct arena *arena, str_list *paths);
