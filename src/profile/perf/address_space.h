// profile/perf/address_space.h: what lies at each address of a process, as mappings replace one another.
// All spaces share one pool of nodes, so that a fork costs nothing however much is mapped.
#pragma once

#include "base/span.h"

// A zeroed pool is ready.
struct space_pool {
    VEC(struct space_node) nodes;
    uint32_t last_owner;
};

// A zeroed space is empty, and has the value 0 everywhere. Assigning one to another gives a snapshot that only lasts
// until the next change; space_fork() gives a lasting one.
struct address_space {
    uint32_t root, owner;
};

void space_pool_deinit(struct space_pool *pool);

// Gives [start, end) the value. The work is logarithmic in the number of ranges.
void space_set(struct space_pool *pool, struct address_space *space, uint64_t start, uint64_t end, uint32_t value);
// The value at `address`, with a range around it that has this value throughout.
struct span space_find(const struct space_pool *pool, struct address_space space, uint64_t address);
// A copy. Later changes to either do not show in the other.
struct address_space space_fork(struct address_space *space);
