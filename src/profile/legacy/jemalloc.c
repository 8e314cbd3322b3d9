// jemalloc(3), "HEAP PROFILE FORMAT". After "heap_v2/RATE" come the totals, as "t*: COUNTS". Each sample is a line
// "@ ADDRESS..." and its own "t*: COUNTS". Lines "tN: COUNTS" split the one above them by thread.
#include "profile/legacy/heap_sample.h"
#include "profile/legacy/legacy.h"

// A stack is cut at its outermost match, so the entry points are enough. jemalloc's own build gives them the prefix
// "je_" on request, and Rust's crates give them "_rjem_". The names from prof_backtrace on serve where an entry point
// left no frame.
#define DROP_JEMALLOC                                                                                           \
    DROP_ALLOCATORS                                                                                             \
    "|newImpl|fallback_impl|fallbackNewImpl|"                                                                   \
    "_?(_rjem_)?(je_)?(malloc|calloc|realloc|free|posix_memalign|aligned_alloc|memalign|valloc|pvalloc|"        \
    "mallocx|rallocx|xallocx|dallocx|sdallocx|sdallocx_noflags|malloc_default|do_rallocx|imalloc|imalloc_body|" \
    "prof_backtrace|prof_backtrace_impl|prof_tctx_create|prof_alloc_prep)|"                                     \
    "(__rustc::)?__(rust|rg|rdl)_(alloc|alloc_zeroed|realloc)|"                                                 \
    "<(tikv_)?jemallocator::Jemalloc as core::alloc::(global::)?GlobalAlloc>::.*"

static bool scan_title(struct str *rest) {
    return scan_literal(rest, STR("heap_v2/"));
}

// Goes to the next line, and past those about single threads.
static bool next_line(struct lines *lines) {
    while (lines_next(lines)) {
        struct str rest = lines->current;
        int64_t thread;
        if (!scan_literal(&rest, STR("t")) || !scan_decimal(&rest, &thread))
            return true;
    }
    return false;
}

static bool read_counts(struct lines *lines, struct heap_counts *out, struct error *err) {
    next_line(lines);
    struct str rest = lines->current;
    return (scan_literal(&rest, STR("t*:")) && heap_scan_counts(&rest, out)) ||
           lines_error(lines, "a \"t*:\" line of counts", err);
}

static bool read_dump(struct str input, struct heap_reader *reader, struct error *err) {
    struct lines lines = lines_over(input);
    struct str header = lines.current;
    if (!scan_title(&header) || !scan_decimal(&header, &reader->period) || reader->period < 0)
        return lines_error(&lines, "a header with the sampling rate", err);
    if (!read_counts(&lines, &reader->totals, err))
        return false;
    heap_begin(reader, STR(DROP_JEMALLOC));
    while (next_line(&lines) && !lines_at_memory_map(&lines)) {
        struct heap_counts counts;
        if (!lines_scan_stack(lines.current, &reader->builder))
            return lines_error(&lines, "a stack", err);
        if (!read_counts(&lines, &counts, err) || !heap_add_sample(reader, &counts, err))
            return false;
    }
    return heap_end(reader, input, &lines, err);
}

bool legacy_jemalloc_detect(struct str input) {
    struct str header = lines_over(input).current;
    return scan_title(&header);
}

bool legacy_jemalloc_read(struct str input, struct profile *profile, struct error *err) {
    struct heap_reader reader = {.builder.profile = profile, .is_sampled = true};
    bool sound = read_dump(input, &reader, err);
    builder_deinit(&reader.builder);
    return sound;
}
