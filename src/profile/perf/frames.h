// profile/perf/frames.h: from the addresses of samples to the profile's locations and mappings.
// Processes can have different things at one address, so a location is an address in one mapping.
#pragma once

#include "profile/perf/events.h"
#include "profile/perf/machine.h"
#include "profile/profile.h"

// Ready once the first two fields are set.
struct perf_frames {
    struct profile *profile;
    struct perf_machine *machine;

    VEC(struct used_region) used;
    struct hash_map used_by_key;
    struct hash_map unmapped_locations;
};

void perf_frames_deinit(struct perf_frames *frames);

// Appends the location id of each frame of `sample` as LEB128, leaf first. `mode` is the record's CPU mode.
void perf_frames_add_stack(struct perf_frames *frames, const struct perf_sample *sample, unsigned mode,
                           struct buffer *out);

// Adds the mappings that hold a location: those of processes as they were announced, and then the kernel's.
void perf_frames_finish(struct perf_frames *frames);
