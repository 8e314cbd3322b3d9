// Why no binary was chosen for a site.
#include "placement/site.h"

// Since macOS 11 the system's libraries are no files.
static bool is_in_shared_cache(struct str path) {
    return str_starts_with(path, STR("/System/Library/")) ||
           (str_starts_with(path, STR("/usr/lib/")) &&
            (str_ends_with(path, STR(".dylib")) || str_ends_with(path, STR("/dyld"))));
}

// Guesses that failed say nothing about the file that is wanted.
static enum blank_reason reason_from_trials(const struct region *region) {
    static const enum blank_reason by_verdict[] = {[VERDICT_OTHER_BUILD_ID] = REASON_OTHER_BUILD_ID,
                                                   [VERDICT_MISFIT] = REASON_OTHER_LAYOUT,
                                                   [VERDICT_NOT_CODE] = REASON_OTHER_LAYOUT,
                                                   [VERDICT_REFUTED] = REASON_OTHER_CODE,
                                                   [VERDICT_UNPROVEN] = REASON_UNPROVEN,
                                                   [VERDICT_UNTESTABLE] = REASON_DEBUG_FILE_ONLY};
    const struct trial *best = NULL;
    vec_for (trial, &region->trials) {
        if (trial->match == MATCH_BUILD_ID)
            return REASON_UNPLACEABLE;
        if (trial->match != MATCH_LAYOUT && trial->verdict < VERDICT_UNVERIFIED &&
            (!best || trial->verdict > best->verdict))
            best = trial;
    }
    if (region->damage.size && (!best || best->source == SOURCE_DEFAULT || best->verdict == VERDICT_OTHER_BUILD_ID))
        return REASON_DAMAGED;
    bool fits_at_no_slide = best && best->reading.kind == READING_SLIDE && best->verdict == VERDICT_REFUTED;
    if (best && best->is_assumed && !fits_at_no_slide && best->source != SOURCE_DEFAULT)
        return REASON_UNPLACEABLE;
    return best ? by_verdict[best->verdict] : REASON_NOT_FOUND;
}

enum blank_reason reason_for(const struct site *site) {
    static const enum blank_reason by_kind[] = {[MAPPING_ANONYMOUS] = REASON_GENERATED_CODE,
                                                [MAPPING_UNKNOWN] = REASON_NO_MAPPING,
                                                [MAPPING_PSEUDO] = REASON_PSEUDO_FILE,
                                                [MAPPING_NOT_CODE] = REASON_NOT_CODE};
    const struct placement_options *options = site->scene->options;
    if (by_kind[site->facts->kind])
        return by_kind[site->facts->kind];
    if (options->disabled)
        return REASON_NOT_ASKED;
    if (options->require_build_id && !site->facts->build_id.size)
        return REASON_NO_BUILD_ID;
    enum blank_reason reason = reason_from_trials(site_region(site));
    return reason == REASON_NOT_FOUND && is_in_shared_cache(site->mapping->filename) ? REASON_SHARED_CACHE : reason;
}
