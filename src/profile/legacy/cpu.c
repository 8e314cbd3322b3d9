// The file is a run of machine words: a header (0, 3, 0, the period in microseconds, 0), records (a count, a depth,
// that many addresses) and a trailer (0, 1, 0). The text of the memory map follows.
#include "profile/legacy/builder.h"
#include "profile/legacy/legacy.h"

enum {
    HANDLER_FRAMES = 2,      // At most this many frames of the signal handler follow the leaf.
    HANDLER_EXCEPTIONS = 32  // One record in this many may lack such a frame.
};

struct words {
    struct cursor cursor;
    size_t width;
};

struct record {
    uint64_t count, leaf;
    bool has_leaf;
    struct words callers;
};

// The addresses that stand second in nearly every record, and so belong to the profiler.
struct handler_frames {
    uint64_t addresses[HANDLER_FRAMES];
    size_t count;
};

static uint64_t next_word(struct words *words) {
    return words->width == 8 ? cursor_u64(&words->cursor) : cursor_u32(&words->cursor);
}

// Finds the word size and byte order in which the header makes sense.
static bool read_header(struct str input, struct words *out, uint64_t *period) {
    for (unsigned form = 0; form < 4; form++) {
        *out = (struct words){cursor_over(input, form & 1), form & 2 ? 8 : 4};
        uint64_t header[5];
        for (size_t i = 0; i < COUNT_OF(header); i++)
            header[i] = next_word(out);
        *period = header[3];
        if (!out->cursor.failed && !header[0] && header[1] == 3 && !header[2] && *period && !header[4])
            return true;
    }
    return false;
}

// False after the trailer, at the end, and when the cursor fails.
static bool next_record(struct words *words, const struct handler_frames *skipped, struct record *out) {
    if (!cursor_left(&words->cursor))
        return false;
    out->count = next_word(words);
    uint64_t depth = next_word(words);
    struct str stack = cursor_take(&words->cursor, depth > UINT32_MAX ? UINT64_MAX : depth * words->width);
    out->callers = (struct words){cursor_over(stack, words->cursor.big_endian), words->width};
    out->has_leaf = depth > 0;
    out->leaf = next_word(&out->callers);
    for (size_t i = 0; i < skipped->count; i++) {
        struct words after = out->callers;
        if (next_word(&after) == skipped->addresses[i])
            out->callers = after;
    }
    return !words->cursor.failed && (out->count || depth != 1 || out->leaf);
}

// Boyer and Moore's vote: an address that is second in most records outlasts all others.
static uint64_t leading_caller(struct words words, const struct handler_frames *skipped) {
    uint64_t leader = 0, lead = 0;
    for (struct record record; next_record(&words, skipped, &record);) {
        if (!cursor_left(&record.callers.cursor))
            continue;
        uint64_t caller = next_word(&record.callers);
        leader = lead ? leader : caller;
        lead = caller == leader ? lead + 1 : lead - 1;
    }
    return leader;
}

static bool find_handler_frame(struct words words, struct handler_frames *frames) {
    uint64_t leader = leading_caller(words, frames);
    size_t records = 0, votes = 0;
    for (struct record record; next_record(&words, frames, &record); records++)
        votes += cursor_left(&record.callers.cursor) && next_word(&record.callers) == leader;
    if (votes < records - records / HANDLER_EXCEPTIONS)
        return false;
    frames->addresses[frames->count++] = leader;
    return true;
}

static bool read_records(struct words *words, struct builder *builder, struct error *err) {
    struct handler_frames handler = {0};
    while (handler.count < HANDLER_FRAMES && find_handler_frame(*words, &handler))
        continue;
    struct sample *sample = &builder->sample;
    for (struct record record; next_record(words, &handler, &record);) {
        if (record.has_leaf)
            stack_push(sample, record.leaf);
        while (cursor_left(&record.callers.cursor))
            stack_push(sample, next_word(&record.callers));
        vec_push(&sample->values, (int64_t)record.count);
        vec_push(&sample->values, (int64_t)(record.count * (uint64_t)builder->profile->period));
        if (!builder_add_sample(builder, LEAF_INTERRUPTED, err))
            return false;
    }
    return !words->cursor.failed || error_set(err, "it is cut short or damaged at byte %zu", words->cursor.pos);
}

bool legacy_cpu_detect(struct str input) {
    struct words words;
    uint64_t period;
    return read_header(input, &words, &period);
}

bool legacy_cpu_read(struct str input, struct profile *profile, struct error *err) {
    struct words words;
    uint64_t microseconds;
    read_header(input, &words, &microseconds);
    profile_add_sample_type(profile, STR("samples"), STR("count"));
    profile_add_sample_type(profile, STR("cpu"), STR("nanoseconds"));
    profile_set_period(profile, STR("cpu"), STR("nanoseconds"), (int64_t)(microseconds * 1000));
    profile->drop_frames = string_pool_add(&profile->strings, STR(DROP_SIGNAL_HANDLERS));

    profile->has_exact_leaves = true;
    struct builder builder = {.profile = profile};
    bool sound = read_records(&words, &builder, err);
    if (sound)
        builder_add_memory_map(&builder, str_drop(input, words.cursor.pos));
    builder_deinit(&builder);
    return sound;
}
