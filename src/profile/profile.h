// profile/profile.h: a profile in memory, whatever format it came in. It follows proto/profile.proto.
// Samples are nearly all of a profile and psym does not change them, so they stay encoded: see profile/sample.h.
// They refer to locations by id and to strings by number, so neither is ever removed or renumbered.
// All else refers to mappings, locations and functions by their index here.
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/string_pool.h"

#define NO_MAPPING UINT32_MAX

// The fields of a message that psym does not know, kept so that they can be written back. NULL if there are none.
typedef const struct ProtobufCMessage *unknown_fields;

struct value_type {
    uint32_t type, unit;  // String numbers.
    unknown_fields unknown;
};

struct mapping {
    uint64_t id, start, limit, offset;
    struct str filename, build_id;  // They must live as long as the profile: its arena will do.
    bool has_functions, has_filenames, has_line_numbers, has_inline_frames;
    unknown_fields unknown;
    uint64_t inode;  // As a memory map states it, or 0. profile.proto has no field for it.
};

struct function {
    uint64_t id;
    uint32_t name, system_name, filename;  // String numbers.
    int64_t start_line;
    unknown_fields unknown;
};

struct line {
    uint32_t function;
    int64_t line, column;
    unknown_fields unknown;
};

struct location {
    uint64_t id, address;
    uint32_t mapping;                 // Or NO_MAPPING.
    uint32_t first_line, line_count;  // A run of `profile.lines`, innermost first.
    bool is_folded;
    unknown_fields unknown;
};

// What the samples say about a location.
struct location_use {
    double weight;   // The absolute value of the default sample type, added up over every frame at this location.
    bool is_used;    // Some stack holds it.
    bool is_caller;  // Some stack holds it above the leaf, so it is a return address.
};

// A zeroed profile is empty and ready.
struct profile {
    const char *format;     // What it was read from, for people: PROFILE_FORMAT_PPROF and so on.
    bool has_exact_leaves;  // The format says that each leaf is the instruction that was interrupted.
    int64_t written_at;     // As file_modified_at() gives it for the file that it was read from.
    struct arena arena;
    struct string_pool strings;
    struct buffer samples;

    VEC(struct value_type) sample_types;
    VEC(struct mapping) mappings;
    VEC(struct location) locations;
    VEC(struct function) functions;
    VEC(struct line) lines;
    VEC(uint32_t) comments;  // String numbers, as are the next four.
    uint32_t drop_frames, keep_frames, default_sample_type, doc_url;
    int64_t time_nanos, duration_nanos, period;
    bool has_period_type;
    struct value_type period_type;
    unknown_fields unknown;

    uint32_t main_mapping;  // The one that is written first.

    // Filled by profile_index().
    struct location_use *uses;  // One for each location.
    bool location_ids_are_dense;
    struct hash_map location_by_id;  // Only when they are not 1, 2, 3 and so on.

    uint64_t last_mapping_id, last_function_id;  // For choosing new ids.
    struct hash_map mapping_by_id, function_by_id;
};

#define PROFILE_FORMAT_PPROF "pprof"
#define PROFILE_FORMAT_PERF "perf.data"

void profile_deinit(struct profile *profile);

// Every reader's last step: checks the samples and location ids as pprof does, and fills `uses`.
bool profile_index(struct profile *profile, struct error *err);

// Roughly the memory that the profile takes.
size_t profile_size(const struct profile *profile);

// The column of a sample's values that pprof shows first.
size_t profile_default_column(const struct profile *profile);

// These give the item an id that is not in use, and return its index.
uint32_t profile_add_mapping(struct profile *profile, struct mapping mapping);
uint32_t profile_add_function(struct profile *profile, struct function function);

void profile_add_sample_type(struct profile *profile, struct str type, struct str unit);
void profile_set_period(struct profile *profile, struct str type, struct str unit, int64_t period);

// Appends a comment unless the profile has it already.
void profile_add_comment(struct profile *profile, struct str text);

static inline struct str profile_string(const struct profile *profile, uint32_t number) {
    return string_pool_get(&profile->strings, number);
}

// HASH_MAP_ABSENT if no location has this id.
static inline uint32_t profile_location_index(const struct profile *profile, uint64_t id) {
    if (profile->location_ids_are_dense)
        return id - 1 < profile->locations.count ? (uint32_t)(id - 1) : HASH_MAP_ABSENT;
    return hash_map_get(&profile->location_by_id, id);
}
