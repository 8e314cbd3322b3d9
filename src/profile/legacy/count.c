// The header is "NAME profile: total N", and each sample is "COUNT @ ADDRESS...".
#include "profile/legacy/legacy.h"
#include "profile/legacy/lines.h"

// Empty if the line is no header.
static struct str counted_thing(struct str header) {
    struct str name = scan_word(&header);
    int64_t total;
    bool is_header = scan_literal(&header, STR("profile:")) && scan_literal(&header, STR("total")) &&
                     scan_decimal(&header, &total) && !header.size;
    return is_header ? name : (struct str){0};
}

static bool read_samples(struct lines *lines, struct builder *builder, struct error *err) {
    while (lines_next(lines) && !lines_at_section_end(lines)) {
        struct str rest = lines->current;
        int64_t count;
        if (!scan_decimal(&rest, &count) || !lines_scan_stack(rest, builder))
            return lines_error(lines, "a sample", err);
        vec_push(&builder->sample.values, count);
        if (!builder_add_sample(builder, LEAF_RETURNS, err))
            return false;
    }
    return true;
}

bool legacy_count_detect(struct str input) {
    return counted_thing(lines_over(input).current).size > 0;
}

bool legacy_count_read(struct str input, struct profile *profile, struct error *err) {
    struct lines lines = lines_over(input);
    struct str name = counted_thing(lines.current);
    profile_add_sample_type(profile, name, STR("count"));
    profile_set_period(profile, name, STR("count"), 1);
    profile->drop_frames = string_pool_add(&profile->strings, STR(DROP_SIGNAL_HANDLERS));
    return lines_read_body(&lines, profile, read_samples, err);
}
