// profile/perf/records.h: the data section as a stream of records, with the compressed ones unpacked.
#pragma once

#include <linux/perf_event.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"

// The records that perf adds to the kernel's, and those that older kernel headers lack.
enum {
    RECORD_CALLCHAIN_DEFERRED = 22,
    RECORD_ATTR = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
};

struct perf_record {
    uint32_t type;
    uint16_t misc;
    struct str bytes;    // With the header.
    struct cursor body;  // Over what follows the header.
};

// Takes one record. False, with the cursor failed, if it is not all there.
bool perf_record_take(struct cursor *c, struct perf_record *out);

// A record's bytes last only for the call.
typedef bool perf_record_visitor(void *context, struct perf_record *record, struct error *err);

// Visits each record of `data` in turn, until a visit fails.
bool perf_records_visit(struct cursor data, perf_record_visitor *visit, void *context, struct error *err);
