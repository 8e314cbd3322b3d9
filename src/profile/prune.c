#include "profile/prune.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/limits.h"
#include "profile/sample.h"

enum { FIRST_STEPS = 256, MATCH_HEAP_KIB = 64 << 10 };

enum verdict { VERDICT_UNKNOWN, VERDICT_KEEP, VERDICT_DROP };

enum mark {
    MARK_NONE,
    MARK_INLINED,  // Only calls that were inlined at the location are dropped.
    MARK_WHOLE,
};

struct pattern {
    const char *field;
    pcre2_code *code;  // NULL matches nothing.
};

struct matcher {
    struct pattern drop, keep;
    pcre2_match_context *limits;
    pcre2_match_data *scratch;
    uint64_t steps_left;
};

static bool pattern_error(const struct pattern *pattern, const char *problem, int code, struct error *err) {
    PCRE2_UCHAR cause[256];
    pcre2_get_error_message(code, cause, sizeof cause);
    return error_set(err, "its %s pattern %s: %s", pattern->field, problem, (const char *)cause);
}

static bool pattern_compile(struct pattern *pattern, struct str source, struct error *err) {
    if (!source.size)
        return true;
    int code;
    PCRE2_SIZE offset;
    pattern->code =
        pcre2_compile((PCRE2_SPTR)source.data, source.size, PCRE2_ANCHORED | PCRE2_ENDANCHORED, &code, &offset, NULL);
    return pattern->code || pattern_error(pattern, "is not valid", code, err);
}

static bool matcher_init(struct matcher *matcher, const struct profile *profile, struct error *err) {
    *matcher =
        (struct matcher){.drop = {"drop_frames"},
                         .keep = {"keep_frames"},
                         .limits = pcre2_match_context_create(NULL),
                         .scratch = pcre2_match_data_create(1, NULL),
                         .steps_left = LIMIT_PATTERN_STEPS + (uint64_t)2 * FIRST_STEPS * profile->functions.count};
    if (!matcher->limits || !matcher->scratch)
        memory_exhausted();
    pcre2_set_heap_limit(matcher->limits, MATCH_HEAP_KIB);
    return pattern_compile(&matcher->drop, profile_string(profile, profile->drop_frames), err) &&
           pattern_compile(&matcher->keep, profile_string(profile, profile->keep_frames), err);
}

static void matcher_deinit(struct matcher *matcher) {
    pcre2_code_free(matcher->drop.code);
    pcre2_code_free(matcher->keep.code);
    pcre2_match_context_free(matcher->limits);
    pcre2_match_data_free(matcher->scratch);
}

// PCRE2 does not tell how many steps a match took. So it gets a limit that is raised as needed, and is charged that.
static bool test_pattern(struct matcher *matcher, const struct pattern *pattern, struct str name, bool *matches,
                         struct error *err) {
    int result = pattern->code && name.size ? PCRE2_ERROR_MATCHLIMIT : PCRE2_ERROR_NOMATCH;
    for (uint32_t steps = FIRST_STEPS; result == PCRE2_ERROR_MATCHLIMIT && steps <= matcher->steps_left; steps *= 2) {
        matcher->steps_left -= steps;
        pcre2_set_match_limit(matcher->limits, steps);
        result = pcre2_match(pattern->code, (PCRE2_SPTR)name.data, name.size, 0, 0, matcher->scratch, matcher->limits);
    }
    *matches = result >= 0;
    return result >= PCRE2_ERROR_NOMATCH || pattern_error(pattern, "takes too long", result, err);
}

// Patterns see a name without its parameters, and without the dot that PowerPC puts before it.
static struct str bare_name(struct str name) {
    str_trim_prefix(&name, STR("."));
    for (size_t i = 0; i < name.size; i++)
        if (name.data[i] == '(' && !str_starts_with(str_drop(name, i), STR("(anonymous namespace)")) &&
            !str_ends_with(str_take(name, i + 2), STR("operator()")))
            return str_take(name, i);
    return name;
}

// Fills `verdicts`, which has an item for each string, for the names of functions.
static bool judge_names(const struct profile *profile, uint8_t *verdicts, struct error *err) {
    struct matcher matcher;
    bool sound = matcher_init(&matcher, profile, err);
    for (size_t i = 0; sound && i < profile->functions.count; i++) {
        uint32_t number = profile->functions.items[i].name;
        if (verdicts[number] != VERDICT_UNKNOWN)
            continue;
        struct str name = bare_name(profile_string(profile, number));
        bool dropped, kept = false;
        sound = test_pattern(&matcher, &matcher.drop, name, &dropped, err) &&
                (!dropped || test_pattern(&matcher, &matcher.keep, name, &kept, err));
        verdicts[number] = dropped && !kept ? VERDICT_DROP : VERDICT_KEEP;
    }
    matcher_deinit(&matcher);
    return sound;
}

static enum mark prune_location(const struct profile *profile, const uint8_t *verdicts, struct location *location) {
    for (uint32_t count = location->line_count; count; count--) {
        const struct line *line = &profile->lines.items[location->first_line + count - 1];
        if (verdicts[profile->functions.items[line->function].name] != VERDICT_DROP)
            continue;
        if (count == location->line_count)
            return MARK_WHOLE;
        location->first_line += count;
        location->line_count -= count;
        return MARK_INLINED;
    }
    return MARK_NONE;
}

// pprof heeds no mark until it has passed an unmarked location. But one that lost its inlined calls is unmarked when
// pprof next opens the profile, so it counts here already: that is what makes a second run change nothing.
static size_t frames_to_drop(const struct profile *profile, const uint8_t *marks, const struct sample *sample) {
    bool passed_unmarked = false, passed_inlined = false;
    for (size_t count = sample->location_ids.count; count; count--) {
        enum mark mark = marks[profile_location_index(profile, sample->location_ids.items[count - 1])];
        if (mark == MARK_WHOLE && (passed_unmarked || passed_inlined))
            return count;
        if (mark == MARK_INLINED && passed_unmarked)
            return count - 1;
        passed_unmarked |= mark == MARK_NONE;
        passed_inlined |= mark == MARK_INLINED;
    }
    return 0;
}

static void prune_samples(struct profile *profile, const uint8_t *marks) {
    struct buffer pruned = {0};
    buffer_reserve(&pruned, profile->samples.size);
    struct sample sample = {0};
    for (struct cursor samples = sample_cursor(profile); sample_read(&samples, &sample);)
        sample_copy(&pruned, &sample, frames_to_drop(profile, marks, &sample));
    sample_deinit(&sample);
    buffer_deinit(&profile->samples);
    profile->samples = pruned;
}

bool profile_prune(struct profile *profile, struct error *err) {
    if (!profile_string(profile, profile->drop_frames).size)
        return true;
    uint8_t *verdicts = memory_zeroed(string_pool_count(&profile->strings), 1);
    uint8_t *marks = memory_zeroed(profile->locations.count, 1);
    bool sound = judge_names(profile, verdicts, err), any_marked = false;
    for (size_t i = 0; sound && i < profile->locations.count; i++) {
        marks[i] = (uint8_t)prune_location(profile, verdicts, &profile->locations.items[i]);
        any_marked |= marks[i] != MARK_NONE;
    }
    if (any_marked) {
        prune_samples(profile, marks);
        sound = profile_index(profile, err);
    }
    free(marks);
    free(verdicts);
    return sound;
}
