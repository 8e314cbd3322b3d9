// placement/site.h: a region with all that is known about it before any binary is looked at.
// The files of this folder share it. A site goes from place.c to candidates.c, which has judge.c try each binary:
// propose.c lists the readings, evidence.h tests them, verdict.c rules on each, and choose.c picks the winners.
#pragma once

#include "placement/placement.h"

enum { CALLEES_KEPT = 8 };

// One profile being placed.
struct scene {
    const struct profile *profile;
    struct placement *placement;
    struct search *search;
    const struct placement_options *options;
    struct str profile_directory;
    uint32_t kernel;  // A mapping, or NO_MAPPING.
    // For each location, some of the locations that stand right below it in a stack, each as its index plus one.
    uint32_t (*callees)[CALLEES_KEPT];  // NULL until it is first needed.

    // The mappings that have a range, by file and then by address. A span's value is its mapping.
    span_list by_file;
    uint32_t *file_of, *rank_of;  // For each mapping: a number for its name and ID, and its place in `by_file`.
};

struct site {
    struct scene *scene;
    size_t region;
    const struct mapping *mapping;  // A region without one has a nameless 0/0/0.
    const struct mapping_facts *facts;
    struct spans siblings;  // The nearest mappings of the same name and ID, itself included, by address.
    span_list callers;      // Its return addresses, sorted, each with its location. Filled on first use.
    bool has_callers;
    bool has_rival_builds;  // Several builds have its ID, so the ID settles nothing.
    size_t first_trial;     // In its region, of the binary that is being tried.
};

// Fills the rest of a scene that is set up to `profile_directory`, and otherwise zeroed.
void scene_index(struct scene *scene);
void scene_deinit(struct scene *scene);

struct site site_of(struct scene *scene, size_t region);
void site_deinit(struct site *site);

static inline struct region *site_region(const struct site *site) {
    return &site->scene->placement->regions.items[site->region];
}

static inline uint64_t scene_address(const struct scene *scene, size_t location) {
    return scene->placement->normalized.addresses[location];
}

static inline enum mapping_kind scene_mapping_kind(const struct scene *scene, uint32_t mapping) {
    return mapping == NO_MAPPING ? MAPPING_UNKNOWN : scene->placement->normalized.mappings[mapping].kind;
}

// Whether the mapping has a range, and most of its locations lie in it.
static inline bool site_is_ordinary(const struct site *site) {
    return site->facts->has_range && site->facts->inside > site->facts->outside;
}

// layout.c: the offsets, sizes and spacing of a file's mappings against a binary's segments.
enum fit layout_fit(const struct site *site, const struct identity *binary);
// The load bias that the site's mapping implies, whichever segment it is. False if it is none, or several.
bool layout_bias(const struct site *site, const struct identity *binary, uint64_t *bias);
// Appends the readings under which the mapping, with any pieces beside it, has the length of a code segment.
typedef VEC(struct reading) reading_list;
void layout_match_length(const struct site *site, const struct identity *binary, reading_list *out);

// propose.c: appends a trial, with its reading and fit, for each thing that the addresses could mean.
void propose_readings(const struct site *site, struct trial candidate);
// Appends one, unless it puts nothing in code, or the binary has a reading that comes to the same.
void add_reading(const struct site *site, struct trial trial, struct reading reading, bool is_assumed);
// slide.c: the same for the load addresses under which most return addresses follow a call.
void propose_slides(struct site *site, struct trial candidate);

// callers.c: fills `site->callers`, and `scene->callees` if there are any. The next two need that.
const span_list *site_callers(struct site *site);
// The frame that the kernel interrupted is no caller, and neither is a leaf that the profiler has repeated.
bool is_call(const struct scene *scene, uint32_t caller, uint32_t callee);
// HASH_MAP_ABSENT if the location never stands above a call.
uint32_t first_callee(const struct scene *scene, uint32_t caller);

// reach.c: whether the function at `from` may call or jump to `to`, within a few steps.
bool may_reach(const struct binary *binary, const struct function_symbol *from, const struct function_symbol *to);

// judge.c: tries one binary on the sites of one name and ID, which lend each other their evidence.
void judge_binary(struct site *sites, size_t count, struct lead lead, enum match match);
// verdict.c: `others` is the evidence of all the file's mappings that fit it, this one's included.
enum verdict verdict_of(struct site *site, const struct trial *trial, const struct evidence *others);
// choose.c: moves the best usable trials from `first` on to the front, and sets `chosen`.
void choose_trials(struct region *region, size_t first);

// candidates.c: tries the candidates for sites of one name and ID, the best vouched for first, until each has a winner.
void find_binaries(struct site *sites, size_t count);
// Two single rounds, for one site: some candidates, and those of --use.
void try_given(struct site *site, const struct findings *findings, enum match match);
void try_forced_files(struct site *site);
// orphans.c: looks for the files of the locations that no file's mapping holds.
void adopt_orphans(struct scene *scene);
// generated_code.c: looks for the symbol maps of those that are left.
void place_generated_code(struct scene *scene);
// reason.c
enum blank_reason reason_for(const struct site *site);
