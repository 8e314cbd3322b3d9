// symbolize.h: the main job, from profiles to symbolized profiles and a report.
#pragma once

#include "destination.h"
#include "report/report.h"

struct symbolize_options {
    struct search_options search;
    struct placement_options placement;
    struct resolve_options resolve;
    enum output_format format;
    bool prune;                 // Apply drop_frames.
    bool all_frames;            // Remove drop_frames and keep_frames instead.
    const char *main_build_id;  // For a first mapping that has none. May be NULL.
    str_list comments;
};

// A profile that cannot be read or written is a failure in the report, and the others go on.
void symbolize(const struct route *routes, size_t count, const struct symbolize_options *options,
               struct report *report);
