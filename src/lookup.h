// lookup.h: frames for bare addresses. They go through the stages as a profile of their own.
#pragma once

#include "symbolize.h"

// Exactly one of `binary` and `maps` is set.
struct lookup_target {
    const char
        *binary;  // A file or a build ID. Addresses are its link-time addresses, unless one of the next says else.
    bool has_load_address, has_file_offsets;
    uint64_t load_address;
    const char *maps;  // A saved /proc/PID/maps. Addresses are run-time addresses.
};

struct address_lookup;

// NULL, with `err` filled, if the target cannot be read. Both arguments must outlive the result.
struct address_lookup *address_lookup_open(const struct lookup_target *target, const struct symbolize_options *options,
                                           struct error *err);
void address_lookup_close(struct address_lookup *lookup);

// Appends a line for each frame, innermost first: ADDRESS, NAME and FILE:LINE:COLUMN, between tabs. The line of an
// inlined call ends with a tab and "inlined", so the first line without that ends an address's answer.
// An address without a name gets "??" and the reason. Outcomes are added to `report`.
bool address_lookup_run(struct address_lookup *lookup, const uint64_t *addresses, size_t count, struct report *report,
                        struct buffer *out, struct error *err);
