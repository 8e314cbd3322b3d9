// placement/placement.h: which binary ran at each location, and at which link-time address.
// It lists what a mapping could mean, and keeps what the evidence supports. docs/mappings.md explains it to users.
#pragma once

#include "mapping/normalize.h"
#include "placement/reading.h"
#include "placement/reason.h"
#include "placement/weight.h"
#include "search/search.h"

// How a binary came to be considered.
enum match { MATCH_BUILD_ID, MATCH_NAME, MATCH_LAYOUT, MATCH_FORCED };

enum fit {
    FIT_NONE,    // The mapping cannot be of this binary.
    FIT_DATA,    // It is a segment of it that holds no code.
    FIT_PARTLY,  // It lies within the binary, but does not end where a segment does.
    FIT_PAGES,   // It is code, rounded to pages.
    FIT_BYTES,   // It is a code segment to the byte.
};

// From worst to best.
enum verdict {
    VERDICT_OTHER_BUILD_ID,
    VERDICT_MISFIT,
    VERDICT_NOT_CODE,
    VERDICT_REFUTED,
    VERDICT_UNPROVEN,    // Nothing speaks against it, but it needs evidence for it, and has none.
    VERDICT_UNTESTABLE,  // It is a debug-only file, and the stacks could test only the file that ran.
    VERDICT_UNVERIFIED,  // This and the next are good enough to use.
    VERDICT_SUPPORTED,
};

// One binary under one reading.
struct trial {
    struct binary *binary;
    enum source source;
    enum match match;
    struct reading reading;
    enum fit fit;
    bool is_assumed;  // The reading is only a possibility until evidence supports it.
    bool has_inode;   // The file has the inode that the memory map states, and has not changed since.
    uint32_t placed;  // The locations that it puts in code.
    struct evidence evidence;
    enum verdict verdict;
};

// Locations that are placed together: as a rule, those of one mapping.
struct region {
    uint32_t mapping;  // Or NO_MAPPING.
    bool is_adopted;   // The locations are of no file's mapping. `mapping` is the neighbour that explains them.
    VEC(uint32_t) locations;
    bool needs_frames;

    // All that was tried. The first `chosen` won. Several winners are a tie: a frame is named only if they agree.
    VEC(struct trial) trials;
    size_t chosen;
    enum blank_reason reason;  // Why nothing was chosen.
    struct str damage;         // What is wrong with a file that might have been the one.
    const char *repair;        // The name of what placement_repair() did, if anything.
};

struct use_option {
    struct str name, file;
};

struct placement_options {
    VEC(struct use_option) uses;
    const char *main_binary;
    bool require_build_id;
    bool force;     // Replace the frames that the profile has.
    bool disabled;  // Place nothing.
};

struct placement {
    struct normalized normalized;
    VEC(struct region) regions;
    uint32_t *region_of;  // For each location.
};

// Fills `out`, whose `normalized` is set and whose rest is zeroed. It does not change the profile.
void place(const struct profile *profile, struct str profile_directory, struct search *search,
           const struct placement_options *options, struct placement *out);
// The same, where the user has stated binary and reading for all locations, which have no mapping.
void place_as_told(const struct profile *profile, struct binary *binary, struct reading reading, struct placement *out);
// Leaves `normalized`, so that the profile can be placed again.
void placement_deinit(struct placement *placement);

// The link-time address of a location under a trial. False if it does not come to lie in code.
bool trial_locate(const struct trial *trial, const struct profile *profile, const struct placement *placement,
                  size_t location, uint64_t *link);

// Rewrites the mappings that pprof would read differently, and names those whose name was missing or false.
void placement_repair(struct placement *placement, struct profile *profile);

// What a location has already.
enum location_state { LOCATION_BLANK, LOCATION_ONLY_NAMED, LOCATION_COMPLETE };
enum location_state location_state(const struct profile *profile, const struct location *location);
// Whether a name from a profile is that of the symbol, or of one of its aliases.
bool is_name_of(struct str name, const struct function_symbol *symbol);
