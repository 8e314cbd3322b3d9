#include "profile/perf/records.h"

#include <zstd.h>

#include "base/limits.h"

enum { HEADER_BYTES = 8, UNPACKED_STEP = 1 << 18 };

// All compressed records together hold one zstd stream that never ends, and a record may lie across two of them.
struct stream {
    perf_record_visitor *visit;
    void *context;
    ZSTD_DCtx *zstd;
    struct buffer unpacked;  // Not yet visited.
    uint64_t allowance;      // The bytes that may still be unpacked.
};

bool perf_record_take(struct cursor *c, struct perf_record *out) {
    size_t start = c->pos;
    out->type = cursor_u32(c);
    out->misc = cursor_u16(c);
    uint16_t size = cursor_u16(c);
    if (size < HEADER_BYTES)
        cursor_fail(c);
    out->body = cursor_over(cursor_take(c, (uint64_t)size - HEADER_BYTES), c->big_endian);
    if (!c->failed)
        out->bytes = (struct str){(const char *)c->data + start, size};
    return !c->failed;
}

// Leaves a last record that is not yet whole.
static bool visit_unpacked(struct stream *stream, bool big_endian, struct error *err) {
    struct cursor c = cursor_over(buffer_view(&stream->unpacked), big_endian);
    size_t visited = 0;
    for (struct perf_record record; perf_record_take(&c, &record); visited = c.pos)
        if (!stream->visit(stream->context, &record, err))
            return false;
    stream->unpacked.size -= visited;
    memmove(stream->unpacked.data, stream->unpacked.data + visited, stream->unpacked.size);
    return stream->unpacked.size < UINT16_MAX || error_set(err, "a compressed record is damaged");
}

static bool unpack(struct stream *stream, struct perf_record *record, struct error *err) {
    struct cursor *body = &record->body;
    struct str packed = cursor_take(body, record->type == RECORD_COMPRESSED2 ? cursor_u64(body) : cursor_left(body));
    if (body->failed)
        return error_set(err, "a compressed record is damaged");
    if (!stream->zstd)
        stream->zstd = ZSTD_createDCtx();
    if (!stream->zstd)
        memory_exhausted();
    ZSTD_inBuffer in = {packed.data, packed.size, 0};
    for (bool filled = false; filled || in.pos < in.size;) {
        ZSTD_outBuffer out = {buffer_reserve(&stream->unpacked, UNPACKED_STEP), UNPACKED_STEP, 0};
        size_t status = ZSTD_decompressStream(stream->zstd, &out, &in);
        if (ZSTD_isError(status))
            return error_set(err, "the compressed data is damaged: %s", ZSTD_getErrorName(status));
        if (out.pos > stream->allowance)
            return error_set(err, "it inflates to more than the limit of %zu MiB and %d times its size",
                             LIMIT_PROFILE_BYTES >> 20, LIMIT_PERF_INFLATION);
        stream->allowance -= out.pos;
        stream->unpacked.size += out.pos;
        filled = out.pos == out.size;
        if (!visit_unpacked(stream, body->big_endian, err))
            return false;
    }
    return true;
}

// Two kinds of record are followed by bytes that their own size does not count.
static uint64_t trailing_size(struct perf_record record) {
    if (record.type == RECORD_TRACING_DATA)
        return cursor_u32(&record.body);
    return record.type == RECORD_AUXTRACE ? cursor_u64(&record.body) : 0;
}

static bool visit_all(struct stream *stream, struct cursor data, struct error *err) {
    while (cursor_left(&data)) {
        size_t start = data.pos;
        struct perf_record record;
        if (perf_record_take(&data, &record))
            cursor_take(&data, trailing_size(record));
        if (data.failed)
            return error_set(err, "the record at byte %zu is cut short or damaged", start);
        bool is_packed = record.type == RECORD_COMPRESSED || record.type == RECORD_COMPRESSED2;
        if (is_packed ? !unpack(stream, &record, err) : !stream->visit(stream->context, &record, err))
            return false;
    }
    return !stream->unpacked.size || error_set(err, "the compressed data is cut short");
}

bool perf_records_visit(struct cursor data, perf_record_visitor *visit, void *context, struct error *err) {
    struct stream stream = {.visit = visit,
                            .context = context,
                            .allowance = LIMIT_PROFILE_BYTES + (uint64_t)LIMIT_PERF_INFLATION * cursor_left(&data)};
    bool sound = visit_all(&stream, data, err);
    ZSTD_freeDCtx(stream.zstd);
    buffer_deinit(&stream.unpacked);
    return sound;
}
