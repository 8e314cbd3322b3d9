// profile/prune.h: hiding the frames that a profile's drop_frames names, such as the allocator's, as pprof does.
#pragma once

#include "profile/profile.h"

// Cuts each stack at the outermost function that matches drop_frames and not keep_frames, unless only such functions
// lie between it and the root. Samples keep their order, values, labels and unknown fields, both patterns stay, and
// `uses` is filled anew. A second run changes nothing. The profile must have passed profile_index().
// Fails, with the profile as it was, if a pattern is invalid or takes too long to match.
bool profile_prune(struct profile *profile, struct error *err);
