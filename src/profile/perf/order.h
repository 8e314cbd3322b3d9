// profile/perf/order.h: putting records in order of time.
// perf empties one CPU's buffer after another, so a sample can come before the mapping that it lies in. After each
// such round it writes a mark. No record after a mark is older than any from before the mark before.
#pragma once

#include "base/span.h"
#include "profile/perf/records.h"

// Ready once the first three fields are set.
struct perf_order {
    perf_record_visitor *visit;
    void *context;
    bool big_endian;

    struct buffer bytes, spare_bytes;
    span_list waiting;  // Each starts at a record's time, and has its position in `bytes` as the value.
    uint64_t newest, newest_of_last_round;
};

void perf_order_deinit(struct perf_order *order);

// These visit the records whose turn has come, and fail if a visit does. Equal times keep their order.
// A record whose time is 0 does not wait.
bool perf_order_add(struct perf_order *order, struct perf_record *record, uint64_t time, struct error *err);
bool perf_order_end_round(struct perf_order *order, struct error *err);
bool perf_order_finish(struct perf_order *order, struct error *err);
