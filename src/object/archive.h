// object/archive.h: the members of a static library, with long names in BSD's form or GNU's.
#pragma once

#include "base/str.h"

struct archive_member {
    struct str name, bytes;  // Both borrow from the archive.
    uint64_t modified;       // In seconds since 1970. 0 in an archive that was made to be reproducible.
};

typedef VEC(struct archive_member) archive_member_list;

// Appends the members up to the first that is damaged. What is no archive has none.
void archive_read_members(struct str bytes, archive_member_list *out);
