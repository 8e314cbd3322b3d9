// symbols/dwarf/package_index.h: where each unit lies in a .dwp file (DWARF 5, section 7.3.5.3).
#pragma once

#include "symbols/dwarf/unit.h"

// A zeroed index is empty.
struct package_index {
    struct hash_map by_id;  // From a DWO ID to an index into `units`.
    VEC(struct contribution) units;
};

// Fills an empty index. What is damaged is left out.
void package_index_read(struct package_index *index, const struct dwarf_file *package);
// NULL if the package has no such unit.
const struct contribution *package_index_find(const struct package_index *index, uint64_t dwo_id);
void package_index_deinit(struct package_index *index);
