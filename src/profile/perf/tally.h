// profile/perf/tally.h: adding up the samples that have the same stack and labels, and writing them as columns.
#pragma once

#include "profile/perf/frames.h"

// A zeroed tally is ready.
struct perf_tally {
    struct string_pool rows;  // Each is a pid, a tid, a name and location ids, all as LEB128.
    struct buffer row;
    VEC(struct cell) cells;  // What one event adds to one row.
    struct hash_map cell_by_key;
    struct string_pool counters;  // Each is an event id and a tid.
    VEC(uint64_t) totals;         // Item n is the last reading of counter n + 1.
    uint64_t first_time, last_time;
};

void perf_tally_deinit(struct perf_tally *tally);

// Takes in a SAMPLE record. Fails if it is damaged, or if the profile outgrows the limits.
bool perf_tally_add(struct perf_tally *tally, const struct perf_events *events, struct perf_frames *frames,
                    const struct perf_record *record, struct error *err);

// Gives the profile its sample types and its samples, in order of first appearance.
bool perf_tally_finish(struct perf_tally *tally, const struct perf_events *events, struct perf_frames *frames,
                       struct error *err);
