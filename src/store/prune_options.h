// store/prune_options.h: the limits and lists of `psym store prune`, as people write them.
#pragma once

#include "base/error.h"
#include "base/str.h"

// A number and a unit, as in "90d" or "1.5 weeks". A bare number is refused, since its unit would be a guess.
bool prune_parse_age(struct str text, uint64_t *seconds, struct error *err);
// The same for "500M" or "20GiB". K, M, G and T count in 1024s, and KB, MB, GB and TB in 1000s, as in coreutils.
bool prune_parse_size(struct str text, uint64_t *bytes, struct error *err);

// Appends the first word of each line of a file, which may be compressed, or "-". Blank lines, lines that start with #
// and the heading of `psym store list` are passed over.
bool prune_read_ids(const char *path, struct arena *arena, str_list *ids, struct error *err);
