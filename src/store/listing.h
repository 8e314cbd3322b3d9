// store/listing.h: the entries of a store as text for people, or as JSON.
#pragma once

#include "store/inventory.h"

// A table with a heading and a row for each entry, the latest last. Nothing for an empty store.
void listing_write_table(const struct inventory *inventory, struct buffer *out);
void listing_write_json(const struct inventory *inventory, struct buffer *out);

// Such as "1.5 MiB".
struct str listing_size(struct arena *arena, uint64_t bytes);
// The entry's ID, and its first name if it has one. Not made printable.
struct str listing_title(struct arena *arena, const struct inventory_entry *entry);
