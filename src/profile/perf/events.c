#include "profile/perf/events.h"

#include "base/limits.h"

#define RECORD_WITH_FRAME_POINTERS "record with `--call-graph fp`, on code built with -fno-omit-frame-pointer"

enum { FLAG_INHERIT = 1, FLAG_FREQUENCY = 10, FLAG_SAMPLE_ID_ALL = 18 };
enum { ATTR_BRANCH_SAMPLE_TYPE_OFFSET = 72, FORMAT_LOST = 1 << 4, UPDATE_NAME = 2 };

void perf_events_deinit(struct perf_events *events) {
    vec_deinit(&events->list);
    hash_map_deinit(&events->by_id);
    arena_deinit(&events->arena);
}

// The flags are C bit-fields, which big-endian machines fill from the top.
static bool has_flag(uint64_t flags, unsigned number, bool big_endian) {
    return flags >> (big_endian ? 63 - number : number) & 1;
}

static bool check_call_graph(const struct perf_event *event, uint64_t branch_type, struct error *err) {
    if (!(event->sample_type & PERF_SAMPLE_CALLCHAIN) || perf_event_is_dummy(event))
        return true;
    if (event->sample_type & PERF_SAMPLE_STACK_USER)
        return error_set(err, "it was recorded with `--call-graph dwarf`, whose stacks need unwinding, which psym "
                              "does not do; " RECORD_WITH_FRAME_POINTERS);
    if (event->sample_type & PERF_SAMPLE_BRANCH_STACK && branch_type & PERF_SAMPLE_BRANCH_CALL_STACK)
        return error_set(
            err, "it was recorded with `--call-graph lbr`, which psym does not read; " RECORD_WITH_FRAME_POINTERS);
    return true;
}

bool perf_events_add(struct perf_events *events, struct cursor attributes, struct cursor ids, struct error *err) {
    struct perf_event event = {.type = cursor_u32(&attributes)};
    cursor_u32(&attributes);  // Its size.
    event.config = cursor_u64(&attributes);
    event.period = cursor_u64(&attributes);
    event.sample_type = cursor_u64(&attributes);
    event.read_format = cursor_u64(&attributes);
    uint64_t flags = cursor_u64(&attributes);
    event.is_inherited = has_flag(flags, FLAG_INHERIT, attributes.big_endian);
    event.has_frequency = has_flag(flags, FLAG_FREQUENCY, attributes.big_endian);
    event.has_sample_id = has_flag(flags, FLAG_SAMPLE_ID_ALL, attributes.big_endian);
    if (attributes.failed || ids.failed)
        return error_set(err, "the description of an event is cut short or damaged");
    if (events->list.count >= LIMIT_PERF_EVENTS || events->by_id.count + cursor_left(&ids) / 8 > LIMIT_PROFILE_RECORDS)
        return error_set(err, "it has more than %d events or %zu event ids", LIMIT_PERF_EVENTS, LIMIT_PROFILE_RECORDS);
    while (cursor_left(&ids) >= 8)
        hash_map_add(&events->by_id, cursor_u64(&ids), (uint32_t)events->list.count);
    vec_push(&events->list, event);
    cursor_seek(&attributes, ATTR_BRANCH_SAMPLE_TYPE_OFFSET);
    return check_call_graph(&event, cursor_u64(&attributes), err);
}

static void set_name(struct perf_events *events, size_t index, struct str padded_name) {
    if (index < events->list.count)
        events->list.items[index].name = str_copy(&events->arena, str_split(&padded_name, '\0'));
}

void perf_events_read_names(struct perf_events *events, struct cursor feature) {
    uint32_t count = cursor_u32(&feature), attributes_size = cursor_u32(&feature);
    for (uint32_t i = 0; i < count && !feature.failed; i++) {
        cursor_take(&feature, attributes_size);
        uint64_t id_count = cursor_u32(&feature);
        struct str name = cursor_take(&feature, cursor_u32(&feature));
        struct cursor ids = cursor_over(cursor_take(&feature, 8 * id_count), feature.big_endian);
        if (!feature.failed)
            set_name(events, id_count ? hash_map_get(&events->by_id, cursor_u64(&ids)) : i, name);
    }
}

void perf_events_update(struct perf_events *events, struct cursor body) {
    uint64_t kind = cursor_u64(&body), id = cursor_u64(&body);
    if (kind == UPDATE_NAME && !body.failed)
        set_name(events, hash_map_get(&events->by_id, id), cursor_take(&body, cursor_left(&body)));
}

bool perf_event_is_dummy(const struct perf_event *event) {
    return event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_DUMMY;
}

bool perf_event_is_clock(const struct perf_event *event) {
    return event->type == PERF_TYPE_SOFTWARE &&
           (event->config == PERF_COUNT_SW_CPU_CLOCK || event->config == PERF_COUNT_SW_TASK_CLOCK);
}

// Each of these fields is one 64-bit word, present if its bit is set.
static uint64_t size_of_fields(uint64_t present, uint64_t fields) {
    uint64_t size = 0;
    for (uint64_t left = present & fields; left; left &= left - 1)
        size += 8;
    return size;
}

static uint64_t word_at(struct cursor body, uint64_t position) {
    cursor_seek(&body, position);
    return cursor_u64(&body);
}

// A sample starts with the fields that tell its event, and any other record ends with them. perf sees to it that the
// id is at the same place for all events. What perf makes up itself has the id 0, and the layout of the first event.
static uint32_t event_of(const struct perf_events *events, struct cursor body, bool is_sample) {
    if (events->list.count < 2)
        return events->list.count ? 0 : HASH_MAP_ABSENT;
    uint64_t type = events->list.items[0].sample_type, id = 0;
    uint64_t before = size_of_fields(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
    uint64_t after = size_of_fields(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
    if (type & PERF_SAMPLE_IDENTIFIER)
        id = word_at(body, is_sample ? 0 : body.size - 8);
    else if (type & PERF_SAMPLE_ID)
        id = word_at(body, is_sample ? before : body.size - after - 8);
    return id ? hash_map_get(&events->by_id, id) : 0;
}

uint64_t perf_record_time(const struct perf_events *events, const struct perf_record *record) {
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    uint32_t index = event_of(events, record->body, is_sample);
    // Where only samples have a time, holding them back would put them behind later mappings.
    if (index == HASH_MAP_ABSENT || !events->list.items[index].has_sample_id)
        return 0;
    uint64_t type = events->list.items[index].sample_type;
    uint64_t before = size_of_fields(type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID);
    uint64_t after =
        size_of_fields(type, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
    uint64_t time =
        type & PERF_SAMPLE_TIME ? word_at(record->body, is_sample ? before : record->body.size - after - 8) : 0;
    return time == UINT64_MAX ? 0 : time;
}

static struct cursor take_array(struct cursor *body, uint64_t count, uint64_t item_size) {
    return cursor_over(cursor_take(body, count > UINT16_MAX ? UINT64_MAX : count * item_size), body->big_endian);
}

static uint64_t size_of_times(uint64_t read_format) {
    return size_of_fields(read_format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
}

// A group states its times once, before its counters. A lone counter has them after its total.
static struct cursor take_counters(struct cursor *body, uint64_t format) {
    uint64_t counter_size = 8 + size_of_fields(format, PERF_FORMAT_ID | FORMAT_LOST);
    if (!(format & PERF_FORMAT_GROUP))
        return take_array(body, 1, counter_size + size_of_times(format));
    uint64_t count = cursor_u64(body);
    cursor_take(body, size_of_times(format));
    return take_array(body, count, counter_size);
}

bool perf_sample_parse(const struct perf_events *events, struct cursor body, struct perf_sample *out) {
    *out = (struct perf_sample){.event = event_of(events, body, true), .pid = PERF_NO_TASK, .tid = PERF_NO_TASK};
    if (out->event == HASH_MAP_ABSENT)
        return true;
    const struct perf_event *event = &events->list.items[out->event];
    uint64_t type = event->sample_type;
    cursor_take(&body, size_of_fields(type, PERF_SAMPLE_IDENTIFIER));
    if (type & PERF_SAMPLE_IP)
        out->address = cursor_u64(&body);
    if (type & PERF_SAMPLE_TID) {
        out->pid = cursor_u32(&body);
        out->tid = cursor_u32(&body);
    }
    if (type & PERF_SAMPLE_TIME)
        out->time = cursor_u64(&body);
    cursor_take(&body,
                size_of_fields(type, PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
    out->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(&body) : event->has_frequency ? 1 : event->period;
    if (type & PERF_SAMPLE_READ) {
        struct cursor counters = take_counters(&body, event->read_format);
        if (event->read_format & PERF_FORMAT_ID)
            out->counters = counters;
    }
    if (type & PERF_SAMPLE_CALLCHAIN) {
        uint64_t depth = cursor_u64(&body);
        out->callchain = take_array(&body, depth, 8);
    }
    return !body.failed;
}

bool perf_sample_next_counter(const struct perf_events *events, struct perf_sample *sample, uint64_t *id,
                              uint64_t *total) {
    uint64_t format = events->list.items[sample->event].read_format;
    *total = cursor_u64(&sample->counters);
    cursor_take(&sample->counters, format & PERF_FORMAT_GROUP ? 0 : size_of_times(format));
    *id = cursor_u64(&sample->counters);
    cursor_take(&sample->counters, size_of_fields(format, FORMAT_LOST));
    return !sample->counters.failed;
}
