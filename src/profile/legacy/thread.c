// After "--- threadz N ---" and any text, both optional, each thread has a heading
// "--- Thread ID (name: NAME/TID) stack: ---". Every "0x" number below it is a frame.
#include "profile/legacy/legacy.h"
#include "profile/legacy/lines.h"

static bool is_title(struct str line) {
    return scan_literal(&line, STR("---")) && scan_literal(&line, STR("threadz"));
}

static bool is_thread_heading(struct str line) {
    uint64_t id;
    return scan_literal(&line, STR("---")) && scan_literal(&line, STR("Thread ")) && scan_hex(&line, &id) &&
           scan_literal(&line, STR("(name:"));
}

static void scan_frames(struct str rest, struct sample *sample) {
    while (rest.size) {
        struct str name = scan_name(&rest);
        uint64_t address;
        if (!name.size)
            rest = str_drop(rest, 1);
        else if (str_equal_ignoring_case(str_take(name, 2), STR("0x")) && str_parse_hex(name, &address))
            stack_push(sample, address);
    }
}

// Leaves `stack` empty for a thread that has no stack of its own.
static void read_thread(struct lines *lines, struct sample *stack) {
    bool is_repeat = false;
    stack->location_ids.count = 0;
    while (lines_next(lines) && !lines_at_section_end(lines)) {
        is_repeat |= str_contains(lines->current, STR("same as previous thread"));
        scan_frames(lines->current, stack);
    }
    if (is_repeat)
        stack->location_ids.count = 0;
}

// A sample waits in the builder until the next stack comes, since the threads between add to it.
static bool read_threads(struct lines *lines, struct builder *builder, struct error *err) {
    struct sample next = {0}, *waiting = &builder->sample;
    bool sound = true;
    while (sound && is_thread_heading(lines->current)) {
        read_thread(lines, &next);
        if (next.location_ids.count) {
            sound = !waiting->values.count || builder_add_sample(builder, LEAF_INTERRUPTED, err);
            vec_for (address, &next.location_ids)
                vec_push(&waiting->location_ids, *address);
            vec_push(&waiting->values, 0);
        }
        if (waiting->values.count)
            waiting->values.items[0]++;
    }
    sample_deinit(&next);
    if (!sound || (waiting->values.count && !builder_add_sample(builder, LEAF_INTERRUPTED, err)))
        return false;
    return lines_at_memory_map(lines) || str_starts_with(lines->current, STR("---- no stack trace for")) ||
           lines_error(lines, "a thread or the memory map", err);
}

bool legacy_thread_detect(struct str input) {
    struct str header = lines_over(input).current;
    return is_title(header) || is_thread_heading(header);
}

bool legacy_thread_read(struct str input, struct profile *profile, struct error *err) {
    profile_add_sample_type(profile, STR("thread"), STR("count"));
    profile_set_period(profile, STR("thread"), STR("count"), 1);
    profile->drop_frames = string_pool_add(&profile->strings, STR(DROP_SIGNAL_HANDLERS));
    struct lines lines = lines_over(input);
    if (is_title(lines.current))
        while (lines_next(&lines) && !lines_at_section_end(&lines))
            continue;
    return lines_read_body(&lines, profile, read_threads, err);
}
