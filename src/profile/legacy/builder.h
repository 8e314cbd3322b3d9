// profile/legacy/builder.h: what all legacy readers do with a sample: one location for each distinct address,
// numbered in order of first use.
#pragma once

#include "base/limits.h"
#include "profile/sample.h"

// Ready once `profile` is set. A reader fills `sample` with addresses in place of location ids, and adds it.
struct builder {
    struct profile *profile;
    struct sample sample;
    struct hash_map location_by_address;
};

void builder_deinit(struct builder *builder);

// A stack stops growing just past the limit, and builder_add_sample() then refuses it.
static inline void stack_push(struct sample *stack, uint64_t address) {
    if (stack->location_ids.count <= LIMIT_STACK_FRAMES)
        vec_push(&stack->location_ids, address);
}

// What the first address of a stack is. All others are return addresses.
enum leaf_kind {
    LEAF_RETURNS,      // The profiler was called from there.
    LEAF_INTERRUPTED,  // A signal struck there. An unwinder may list it a second time, which is undone.
};

// Appends `builder.sample` to the profile, and empties it.
bool builder_add_sample(struct builder *builder, enum leaf_kind leaf, struct error *err);

// Reads the mappings, and gives each location its own.
void builder_add_memory_map(struct builder *builder, struct str text);

// pprof's drop_frames for the profiles that have no pattern of their own.
#define DROP_SIGNAL_HANDLERS \
    "ProfileData::Add|ProfileData::prof_handler|CpuProfiler::prof_handler|__pthread_sighandler|__restore"
