#include "profile/perf/order.h"

#include "base/limits.h"

void perf_order_deinit(struct perf_order *order) {
    buffer_deinit(&order->bytes);
    buffer_deinit(&order->spare_bytes);
    vec_deinit(&order->waiting);
}

// Visits the records up to `last_time`, and then as many more as leaves at most `kept_bytes` waiting.
static bool release(struct perf_order *order, uint64_t last_time, size_t kept_bytes, struct error *err) {
    span_list_sort(&order->waiting);
    struct buffer kept = order->spare_bytes;
    size_t kept_count = 0, bytes_left = order->bytes.size;
    bool sound = true;
    for (size_t i = 0; sound && i < order->waiting.count; i++) {
        struct span entry = order->waiting.items[i];
        struct cursor c = cursor_at(buffer_view(&order->bytes), entry.value, order->big_endian);
        struct perf_record record = {0};
        perf_record_take(&c, &record);
        if (entry.start <= last_time || bytes_left > kept_bytes) {
            bytes_left -= record.bytes.size;
            sound = order->visit(order->context, &record, err);
        } else {
            order->waiting.items[kept_count++] = (struct span){.start = entry.start, .value = kept.size};
            buffer_append_str(&kept, record.bytes);
        }
    }
    order->waiting.count = kept_count;
    order->spare_bytes = order->bytes;
    order->spare_bytes.size = 0;
    order->bytes = kept;
    return sound;
}

bool perf_order_add(struct perf_order *order, struct perf_record *record, uint64_t time, struct error *err) {
    if (!time)
        return order->visit(order->context, record, err);
    vec_push(&order->waiting, (struct span){.start = time, .value = order->bytes.size});
    buffer_append_str(&order->bytes, record->bytes);
    order->newest = time > order->newest ? time : order->newest;
    // Other tools write this format without marks.
    return order->bytes.size < LIMIT_PERF_WAITING_BYTES || release(order, 0, LIMIT_PERF_WAITING_BYTES / 2, err);
}

bool perf_order_end_round(struct perf_order *order, struct error *err) {
    uint64_t last_time = order->newest_of_last_round;
    order->newest_of_last_round = order->newest;
    return release(order, last_time, SIZE_MAX, err);
}

bool perf_order_finish(struct perf_order *order, struct error *err) {
    return release(order, UINT64_MAX, 0, err);
}
