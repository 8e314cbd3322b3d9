// After the title come lines "KEY = NUMBER", and then a line "CYCLES COUNT @ ADDRESS..." for each sample.
#include "profile/legacy/legacy.h"
#include "profile/legacy/lines.h"

// pprof's drop_frames for contention profiles.
#define DROP_LOCKS                                                                                  \
    "RecordLockProfileData|(base::)?RecordLockProfileData.*|(base::)?SubmitMutexProfileData.*|"     \
    "(base::)?SubmitSpinLockProfileData.*|(base::Mutex::)?AwaitCommon.*|(base::Mutex::)?Unlock.*|"  \
    "(base::Mutex::)?UnlockSlow.*|(base::Mutex::)?ReaderUnlock.*|(base::MutexLock::)?~MutexLock.*|" \
    "(Mutex::)?AwaitCommon.*|(Mutex::)?Unlock.*|(Mutex::)?UnlockSlow.*|(Mutex::)?ReaderUnlock.*|"   \
    "(MutexLock::)?~MutexLock.*|(SpinLock::)?Unlock.*|(SpinLock::)?SlowUnlock.*|"                   \
    "(SpinLockHolder::)?~SpinLockHolder.*"

enum setting { CYCLES_PER_SECOND, PERIOD, MILLISECONDS, DISCARDED, SETTING_COUNT };

static const char *const setting_keys[SETTING_COUNT] = {"cycles/second", "sampling period", "ms since reset",
                                                        "discarded samples"};

static bool parse_setting(struct str line, int64_t *settings) {
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (scan_literal(&line, str_from(setting_keys[i])))
            return scan_literal(&line, STR("=")) && scan_decimal(&line, &settings[i]) && !line.size;
    return false;
}

static bool read_settings(struct lines *lines, int64_t *settings, struct error *err) {
    while (lines_next(lines) && !lines_at_section_end(lines) && str_contains(lines->current, STR("=")))
        if (!parse_setting(lines->current, settings))
            return lines_error(lines, "a setting of a native contention profile", err);
    return true;
}

static bool read_samples(struct lines *lines, struct builder *builder, struct error *err) {
    int64_t settings[SETTING_COUNT] = {[PERIOD] = 1};
    if (!read_settings(lines, settings, err))
        return false;
    int64_t period = settings[PERIOD];
    double gigahertz = (double)settings[CYCLES_PER_SECOND] / 1e9;
    profile_set_period(builder->profile, STR("contentions"), STR("count"), period);
    builder->profile->duration_nanos = (int64_t)((uint64_t)settings[MILLISECONDS] * 1000000);
    for (; !lines_at_section_end(lines); lines_next(lines)) {
        struct str rest = lines->current;
        int64_t delay, count;
        if (!scan_decimal(&rest, &delay) || !scan_decimal(&rest, &count) || !lines_scan_stack(rest, builder))
            return lines_error(lines, "a sample", err);
        if (period > 0)
            count = (int64_t)((uint64_t)count * (uint64_t)period);
        if (period > 0 && gigahertz > 0)
            delay = sample_value_from((double)delay * (double)period / gigahertz);
        vec_push(&builder->sample.values, count);
        vec_push(&builder->sample.values, delay);
        if (!builder_add_sample(builder, LEAF_RETURNS, err))
            return false;
    }
    return true;
}

bool legacy_contention_detect(struct str input) {
    struct str title = lines_over(input).current;
    return scan_literal(&title, STR("---")) &&
           (scan_literal(&title, STR("contentionz ")) || scan_literal(&title, STR("contention:")) ||
            scan_literal(&title, STR("mutex:")));
}

bool legacy_contention_read(struct str input, struct profile *profile, struct error *err) {
    profile_add_sample_type(profile, STR("contentions"), STR("count"));
    profile_add_sample_type(profile, STR("delay"), STR("nanoseconds"));
    profile->drop_frames = string_pool_add(&profile->strings, STR(DROP_LOCKS));
    struct lines lines = lines_over(input);
    return lines_read_body(&lines, profile, read_samples, err);
}
