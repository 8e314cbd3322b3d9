#include "profile/perf/tally.h"

#include <inttypes.h>

#include "base/limits.h"
#include "profile/sample.h"

#define NO_COLUMN UINT32_MAX

struct cell {
    uint32_t row, event;
    int64_t samples, period;
};

void perf_tally_deinit(struct perf_tally *tally) {
    string_pool_deinit(&tally->rows);
    buffer_deinit(&tally->row);
    vec_deinit(&tally->cells);
    hash_map_deinit(&tally->cell_by_key);
    string_pool_deinit(&tally->counters);
    vec_deinit(&tally->totals);
}

static void add_to_cell(struct perf_tally *tally, uint32_t row, uint32_t event, uint64_t period) {
    uint32_t index = hash_map_add(&tally->cell_by_key, (uint64_t)event << 32 | row, (uint32_t)tally->cells.count);
    if (index == tally->cells.count)
        vec_push(&tally->cells, (struct cell){.row = row, .event = event});
    struct cell *cell = &tally->cells.items[index];
    cell->samples++;
    cell->period = sample_value_add(cell->period, period > INT64_MAX ? INT64_MAX : (int64_t)period);
}

// As in perf, each counter that has moved makes a sample of its own event. An inherited one counts for each thread.
static void add_counters(struct perf_tally *tally, const struct perf_events *events, struct perf_sample *sample,
                         uint32_t row) {
    uint64_t key[2] = {0, events->list.items[sample->event].is_inherited ? sample->tid : 0};
    for (uint64_t total; perf_sample_next_counter(events, sample, &key[0], &total);) {
        uint32_t event = hash_map_get(&events->by_id, key[0]);
        if (event == HASH_MAP_ABSENT)
            continue;
        uint32_t number = string_pool_add(&tally->counters, (struct str){(const char *)key, sizeof key});
        if (number > tally->totals.count)
            vec_push(&tally->totals, 0);
        uint64_t *last = &tally->totals.items[number - 1];
        if (total > *last)
            add_to_cell(tally, row, event, total - *last);
        *last = total;
    }
}

static bool check_size(const struct perf_tally *tally, const struct perf_events *events,
                       const struct perf_frames *frames, struct error *err) {
    size_t rows = string_pool_count(&tally->rows);
    size_t records = frames->profile->locations.count + frames->used.count + frames->machine->tasks.count;
    if (records > LIMIT_PROFILE_RECORDS || rows + tally->totals.count > LIMIT_PROFILE_RECORDS ||
        tally->cells.count > 2 * LIMIT_PROFILE_RECORDS)
        return error_set(err, "it has more than %zu distinct stacks or addresses", LIMIT_PROFILE_RECORDS);
    return tally->rows.arena.total + 2 * (uint64_t)rows * events->list.count <= LIMIT_PROFILE_BYTES ||
           error_set(err, "its distinct stacks take more than the limit of %zu MiB", LIMIT_PROFILE_BYTES >> 20);
}

bool perf_tally_add(struct perf_tally *tally, const struct perf_events *events, struct perf_frames *frames,
                    const struct perf_record *record, struct error *err) {
    struct perf_sample sample;
    if (!perf_sample_parse(events, record->body, &sample))
        return error_set(err, "a sample is damaged");
    if (sample.event == HASH_MAP_ABSENT)
        return true;
    tally->row.size = 0;
    buffer_append_uleb(&tally->row, sample.pid);
    buffer_append_uleb(&tally->row, sample.tid);
    buffer_append_uleb(&tally->row, perf_machine_task(frames->machine, sample.tid)->name);
    perf_frames_add_stack(frames, &sample, record->misc & PERF_RECORD_MISC_CPUMODE_MASK, &tally->row);
    uint32_t row = string_pool_add(&tally->rows, buffer_view(&tally->row));
    if (cursor_left(&sample.counters))
        add_counters(tally, events, &sample, row);
    else
        add_to_cell(tally, row, sample.event, sample.period);
    if (sample.time && (!tally->first_time || sample.time < tally->first_time))
        tally->first_time = sample.time;
    tally->last_time = sample.time > tally->last_time ? sample.time : tally->last_time;
    return check_size(tally, events, frames, err);
}

// pprof drops the columns of a name that occurs twice, so a second one gets the event's number.
static struct str column_name(struct profile *profile, struct string_pool *taken, struct str name, size_t event) {
    while (string_pool_find(taken, name) != HASH_MAP_ABSENT)
        name = str_format(&profile->arena, "%.*s#%zu", STR_ARG(name), event + 1);
    string_pool_borrow(taken, name);
    return name;
}

static struct str unit_of(const struct perf_event *event) {
    return perf_event_is_clock(event) ? STR("nanoseconds") : STR("count");
}

static struct str name_of(struct profile *profile, const struct perf_event *event) {
    if (event->name.size)
        return str_take(event->name, LIMIT_PERF_EVENT_NAME_BYTES);
    return str_format(&profile->arena, "event-%" PRIu32 ":0x%" PRIx64, event->type, event->config);
}

// Fills `columns` with the first column of each event.
static void add_sample_types(struct profile *profile, const struct perf_events *events, uint32_t *columns) {
    size_t sampled = 0;
    vec_for (event, &events->list)
        sampled += !perf_event_is_dummy(event);
    struct string_pool taken = {0};
    for (size_t i = 0; i < events->list.count; i++) {
        const struct perf_event *event = &events->list.items[i];
        columns[i] = perf_event_is_dummy(event) ? NO_COLUMN : (uint32_t)profile->sample_types.count;
        if (columns[i] == NO_COLUMN)
            continue;
        struct str name = column_name(profile, &taken, name_of(profile, event), i);
        struct str count_name =
            sampled == 1 ? STR("samples") : str_format(&profile->arena, "%.*s_samples", STR_ARG(name));
        profile_add_sample_type(profile, column_name(profile, &taken, count_name, i), STR("count"));
        profile_add_sample_type(profile, name, unit_of(event));
    }
    string_pool_deinit(&taken);
}

// As in `perf report`, the first event that has samples is the one to show.
static void choose_default(const struct perf_tally *tally, const struct perf_events *events, const uint32_t *columns,
                           struct profile *profile) {
    uint32_t first = NO_COLUMN;
    vec_for (cell, &tally->cells)
        first = columns[cell->event] != NO_COLUMN && cell->event < first ? cell->event : first;
    if (first == NO_COLUMN)
        return;
    const struct perf_event *event = &events->list.items[first];
    uint64_t period = event->period;
    if (event->has_frequency)
        period = period && perf_event_is_clock(event) ? 1000000000 / period : 0;
    profile->default_sample_type = profile->sample_types.items[columns[first] + 1].type;
    profile_set_period(profile, profile_string(profile, profile->default_sample_type), unit_of(event), (int64_t)period);
}

struct label_keys {
    uint32_t task_ids[2], name;
};

static void decode_row(struct str row, const struct label_keys *keys, struct perf_frames *frames, struct sample *out) {
    out->labels.count = out->location_ids.count = 0;
    struct cursor c = cursor_over(row, false);
    for (size_t i = 0; i < COUNT_OF(keys->task_ids); i++) {
        uint64_t id = cursor_uleb(&c);
        if (id != PERF_NO_TASK)
            vec_push(&out->labels, (struct label){.key = keys->task_ids[i], .number = (int64_t)id});
    }
    struct str name = string_pool_get(&frames->machine->names, cursor_uleb(&c));
    if (name.size)
        vec_push(&out->labels,
                 (struct label){.key = keys->name, .text = string_pool_add(&frames->profile->strings, name)});
    while (cursor_left(&c))
        vec_push(&out->location_ids, cursor_uleb(&c));
}

static void write_samples(const struct perf_tally *tally, const uint32_t *columns, struct perf_frames *frames) {
    struct profile *profile = frames->profile;
    struct label_keys keys;
    keys.task_ids[0] = string_pool_add(&profile->strings, STR("pid"));
    keys.task_ids[1] = string_pool_add(&profile->strings, STR("tid"));
    keys.name = string_pool_add(&profile->strings, STR("comm"));
    span_list by_row = {0};
    for (size_t i = 0; i < tally->cells.count; i++)
        if (columns[tally->cells.items[i].event] != NO_COLUMN)
            vec_push(&by_row, (struct span){.start = tally->cells.items[i].row, .value = i});
    span_list_sort(&by_row);

    struct sample sample = {0};
    for (size_t next = 0; next < by_row.count;) {
        uint64_t row = by_row.items[next].start;
        for (sample.values.count = 0; sample.values.count < profile->sample_types.count;)
            vec_push(&sample.values, 0);
        for (; next < by_row.count && by_row.items[next].start == row; next++) {
            const struct cell *cell = &tally->cells.items[by_row.items[next].value];
            sample.values.items[columns[cell->event]] = cell->samples;
            sample.values.items[columns[cell->event] + 1] = cell->period;
        }
        decode_row(string_pool_get(&tally->rows, row), &keys, frames, &sample);
        sample_write(&profile->samples, &sample);
    }
    sample_deinit(&sample);
    vec_deinit(&by_row);
}

bool perf_tally_finish(struct perf_tally *tally, const struct perf_events *events, struct perf_frames *frames,
                       struct error *err) {
    if (!check_size(tally, events, frames, err))
        return false;
    struct profile *profile = frames->profile;
    uint32_t *columns = arena_alloc(&profile->arena, events->list.count, sizeof *columns);
    add_sample_types(profile, events, columns);
    if (!profile->sample_types.count)
        return error_set(err, "it describes no event that takes samples");
    choose_default(tally, events, columns, profile);
    write_samples(tally, columns, frames);
    profile->duration_nanos = (int64_t)((tally->last_time - tally->first_time) & INT64_MAX);
    return true;
}
