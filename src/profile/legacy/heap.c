// The header is "heap profile: COUNTS @ KIND[/RATE]", and each sample is "COUNTS @ ADDRESS...".
#include "profile/legacy/heap_sample.h"
#include "profile/legacy/legacy.h"

static const struct heap_kind {
    const char *name;
    int64_t rate_divisor;  // 0 if every allocation was recorded. Go states twice its rate.
    bool has_allocated;
} heap_kinds[] = {
    {"heapprofile", 0, true}, {"heap_v2", 1, true},  {"heapz_v2", 1, true},       {"heap", 2, true},
    {"growth", 0, false},     {"growthz", 0, false}, {"fragmentation", 0, false}, {"fragmentationz", 0, false},
};

static bool scan_title(struct str *rest) {
    return scan_literal(rest, STR("heap")) && scan_literal(rest, STR("profile:"));
}

static bool parse_header(struct str rest, struct heap_reader *reader) {
    if (!scan_title(&rest) || !heap_scan_counts(&rest, &reader->totals) || !scan_literal(&rest, STR("@")))
        return false;
    struct str name = scan_name(&rest);
    int64_t rate = 0;
    if (scan_literal(&rest, STR("/")) && (!scan_decimal(&rest, &rate) || rate < 0))
        return false;
    for (const struct heap_kind *kind = heap_kinds; kind < heap_kinds + COUNT_OF(heap_kinds); kind++) {
        if (!str_equal_ignoring_case(name, str_from(kind->name)))
            continue;
        reader->is_sampled = kind->rate_divisor > 0;
        reader->period = kind->rate_divisor ? rate / kind->rate_divisor : 1;
        if (!kind->has_allocated)
            reader->totals.allocated = (struct heap_amount){0};
        return true;
    }
    return false;
}

static bool is_possible(struct heap_amount amount) {
    return amount.objects || !amount.bytes;
}

static bool read_heap(struct str input, struct heap_reader *reader, struct error *err) {
    struct lines lines = lines_over(input);
    if (!parse_header(lines.current, reader))
        return lines_error(&lines, "the header of a known kind of heap profile", err);
    heap_begin(reader, STR(DROP_ALLOCATORS));
    while (lines_next(&lines) && !lines_at_memory_map(&lines)) {
        struct str rest = lines.current;
        struct heap_counts counts;
        if (!heap_scan_counts(&rest, &counts) || !lines_scan_stack(rest, &reader->builder))
            return lines_error(&lines, "a sample", err);
        if (!is_possible(counts.in_use) || (reader->has_allocated && !is_possible(counts.allocated)))
            return error_set(err, "line %zu has bytes but no objects", lines.number);
        if (!heap_add_sample(reader, &counts, err))
            return false;
    }
    return heap_end(reader, input, &lines, err);
}

bool legacy_heap_detect(struct str input) {
    struct str header = lines_over(input).current;
    return scan_title(&header) && !scan_literal(&header, STR("total"));
}

bool legacy_heap_read(struct str input, struct profile *profile, struct error *err) {
    struct heap_reader reader = {.builder.profile = profile};
    bool sound = read_heap(input, &reader, err);
    builder_deinit(&reader.builder);
    return sound;
}
