// profile/perf/file.h: the header of a perf.data, and the sections that it points to.
// A recording that went to a pipe has no sections: records in the stream say the same things.
#pragma once

#include "profile/perf/events.h"

enum { FEATURE_BUILD_ID = 2, FEATURE_HOSTNAME = 3, FEATURE_EVENT_DESC = 12, FEATURE_DIR_FORMAT = 24 };

// Both cursors borrow from the input.
struct perf_file {
    struct cursor data;       // Records.
    struct cursor build_ids;  // Records too, each with the layout of RECORD_BUILD_ID.
};

// Adds the events that the header describes.
bool perf_file_parse(struct str input, struct perf_events *events, struct perf_file *out, struct error *err);
