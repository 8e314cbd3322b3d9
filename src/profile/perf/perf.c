#include "profile/perf/perf.h"

#include <inttypes.h>

#include "profile/perf/file.h"
#include "profile/perf/order.h"
#include "profile/perf/tally.h"

struct recording {
    struct perf_events events;
    struct perf_order order;
    struct perf_machine machine;
    struct perf_frames frames;
    struct perf_tally tally;
    uint64_t lost_records;
    bool has_hardware_trace;
};

static bool visit_in_order(void *context, struct perf_record *record, struct error *err) {
    struct recording *recording = context;
    if (record->type == PERF_RECORD_SAMPLE)
        return perf_tally_add(&recording->tally, &recording->events, &recording->frames, record, err);
    return perf_machine_update(&recording->machine, record, err);
}

// The attributes state their own size, and the ids fill the rest of the record.
static bool add_event(struct perf_events *events, struct cursor body, struct error *err) {
    struct cursor start = body;
    cursor_u32(&start);
    struct cursor attributes = cursor_over(cursor_take(&body, cursor_u32(&start)), body.big_endian);
    return perf_events_add(events, attributes, body, err);
}

static bool visit_as_written(void *context, struct perf_record *record, struct error *err) {
    struct recording *recording = context;
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
    case PERF_RECORD_KSYMBOL:
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
        return perf_order_add(&recording->order, record, perf_record_time(&recording->events, record), err);
    case RECORD_FINISHED_ROUND:
        return perf_order_end_round(&recording->order, err);
    case RECORD_ATTR:
        return add_event(&recording->events, record->body, err);
    case RECORD_CALLCHAIN_DEFERRED:
        return error_set(err, "it was recorded with `--call-graph fp,defer`, which psym does not read; record with "
                              "`--call-graph fp`");
    case RECORD_EVENT_UPDATE:
        perf_events_update(&recording->events, record->body);
        break;
    case RECORD_FEATURE:
        if (cursor_u64(&record->body) == FEATURE_EVENT_DESC)
            perf_events_read_names(&recording->events, record->body);
        break;
    case RECORD_BUILD_ID:
        perf_machine_add_build_id(&recording->machine, record);
        break;
    case PERF_RECORD_LOST:
        cursor_u64(&record->body);  // The event.
        recording->lost_records += cursor_u64(&record->body);
        break;
    case RECORD_AUXTRACE:
        recording->has_hardware_trace = true;
        break;
    default:
        break;
    }
    return true;
}

static bool read_recording(struct str input, struct recording *recording, struct profile *profile, struct error *err) {
    struct perf_file file;
    if (!perf_file_parse(input, &recording->events, &file, err))
        return false;
    for (struct perf_record record; perf_record_take(&file.build_ids, &record);)
        perf_machine_add_build_id(&recording->machine, &record);
    recording->order.big_endian = file.data.big_endian;
    if (!perf_records_visit(file.data, visit_as_written, recording, err) || !perf_order_finish(&recording->order, err))
        return false;
    if (recording->has_hardware_trace && !recording->tally.cells.count)
        return error_set(err, "it holds a hardware trace and no samples; `perf inject --itrace` makes samples of it");
    if (!perf_tally_finish(&recording->tally, &recording->events, &recording->frames, err))
        return false;
    perf_frames_finish(&recording->frames);
    if (recording->lost_records)
        profile_add_comment(profile, str_format(&profile->arena, "perf lost %" PRIu64 " records while recording",
                                                recording->lost_records));
    return true;
}

bool perf_read(struct str input, struct profile *profile, struct error *err) {
    profile->has_exact_leaves = true;
    struct recording recording = {.order = {.visit = visit_in_order, .context = &recording},
                                  .frames = {.profile = profile, .machine = &recording.machine}};
    bool sound = read_recording(input, &recording, profile, err);
    perf_tally_deinit(&recording.tally);
    perf_frames_deinit(&recording.frames);
    perf_machine_deinit(&recording.machine);
    perf_order_deinit(&recording.order);
    perf_events_deinit(&recording.events);
    return sound;
}
