// resolve/resolve.h: gathers each binary's addresses from all profiles, looks them up once, and writes lines and
// functions into each profile. Call resolver_want() for every profile, then resolver_look_up(), then resolver_fill().
#pragma once

#include "placement/placement.h"
#include "symbols/demangle.h"

struct source_map {
    struct str from, to;
};

struct resolve_options {
    enum demangle_mode demangle;
    bool force, symbols_only;
    bool keeps_binaries_ready;  // More lookups will follow, so inflated sections and indexes are worth their memory.
    VEC(struct source_map) source_maps;
};

struct resolver;

// `options` must outlive the resolver.
struct resolver *resolver_open(const struct resolve_options *options);
void resolver_close(struct resolver *resolver);
// Forgets all addresses, so that others can be wanted. The profiles that were filled must be gone.
void resolver_start_over(struct resolver *resolver);

void resolver_want(struct resolver *resolver, const struct profile *profile, const struct placement *placement);
void resolver_look_up(struct resolver *resolver);
// Returns, for each location, why it has no name: REASON_NONE if it has one. The array lives in the profile's arena.
// The profile borrows names from the resolver.
const enum blank_reason *resolver_fill(struct resolver *resolver, struct profile *profile,
                                       const struct placement *placement);

// What could not be read of a binary's debug information. Empty if nothing was amiss.
struct str resolver_problem(const struct resolver *resolver, const struct binary *binary);
