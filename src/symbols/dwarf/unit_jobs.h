// symbols/dwarf/unit_jobs.h: dividing wanted addresses into jobs for the workers, by the unit that holds them.
#pragma once

#include "symbols/dwarf/unit.h"

struct unit_job {
    uint64_t offset;  // Of the unit.
    uint64_t size;    // Set by unit_jobs_balance().
    struct spans wanted;
};

// Zeroed at first.
struct unit_jobs {
    VEC(struct unit_job) jobs;
    span_list pieces;  // The wanted addresses, unit by unit.
};

// One job for each unit of `owners` that holds a wanted address and is not in `skipped`, by rising offset.
void unit_jobs_plan(struct unit_jobs *plan, struct spans owners, struct spans wanted, const struct hash_map *skipped);
// Puts the largest units first, so that no worker is left alone with one at the end. With `may_split`, a unit that
// is more than one worker's share becomes several jobs.
void unit_jobs_balance(struct unit_jobs *plan, const struct dwarf_file *file, bool may_split);
void unit_jobs_deinit(struct unit_jobs *plan);
