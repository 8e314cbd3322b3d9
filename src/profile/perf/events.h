// profile/perf/events.h: the events that were recorded. An event's attributes say which fields its records have.
#pragma once

#include "base/string_pool.h"
#include "profile/perf/records.h"

struct perf_event {
    struct str name;  // Empty until the recording gives one.
    uint32_t type;
    uint64_t config, sample_type, read_format;
    uint64_t period;  // Samples a second instead, if `has_frequency`.
    bool has_frequency, is_inherited, has_sample_id;
};

// A zeroed list is empty and ready.
struct perf_events {
    VEC(struct perf_event) list;
    struct hash_map by_id;  // An event has an id for each CPU or thread that it was opened on.
    struct arena arena;
};

void perf_events_deinit(struct perf_events *events);

// Adds an event from its perf_event_attr and its ids. Fails for one whose stacks psym cannot read.
bool perf_events_add(struct perf_events *events, struct cursor attributes, struct cursor ids, struct error *err);
// Names the events from the EVENT_DESC feature.
void perf_events_read_names(struct perf_events *events, struct cursor feature);
// Takes in the body of an EVENT_UPDATE record.
void perf_events_update(struct perf_events *events, struct cursor body);

// perf opens such an event only to hear of mappings and processes.
bool perf_event_is_dummy(const struct perf_event *event);
// Its periods are nanoseconds.
bool perf_event_is_clock(const struct perf_event *event);

// When a record of the kernel's was written. 0 if it does not say.
uint64_t perf_record_time(const struct perf_events *events, const struct perf_record *record);

#define PERF_NO_TASK UINT32_MAX

struct perf_sample {
    uint32_t event;     // An index into the list.
    uint32_t pid, tid;  // Or PERF_NO_TASK.
    uint64_t address, time, period;
    struct cursor counters;   // For perf_sample_next_counter().
    struct cursor callchain;  // 64-bit words, leaf first: addresses, and PERF_CONTEXT_* before each run of them.
};

// False if the record is damaged. `out->event` is HASH_MAP_ABSENT if it belongs to no known event.
bool perf_sample_parse(const struct perf_events *events, struct cursor body, struct perf_sample *out);
// With `-e '{a,b}:S'` a sample holds the running total of each event of the group. False after the last.
bool perf_sample_next_counter(const struct perf_events *events, struct perf_sample *sample, uint64_t *id,
                              uint64_t *total);
