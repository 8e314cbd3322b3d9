// What a trial needs in order to be used, which depends on who vouches for its binary.
#include "placement/site.h"

enum { SOME_BAD_IF_MOVED = 4 };  // With so many, code that has moved passes once in fifty times.

static bool is_vouched_for(const struct site *site, const struct trial *trial) {
    const struct identity *binary = binary_identity(trial->binary);
    if (trial->match == MATCH_BUILD_ID || trial->match == MATCH_FORCED || binary->format == FORMAT_SYMBOL_MAP)
        return true;
    // A Mach-O or PE file is loaded once, so several loads under its name are of several files.
    size_t loads = 0;
    for (size_t i = 0; binary->format != FORMAT_ELF && i < site->siblings.count; i++) {
        const struct mapping *other = &site->scene->profile->mappings.items[site->siblings.items[i].value];
        loads += other->offset == 0 && other->limit - other->start == site->mapping->limit - site->mapping->start;
    }
    return trial->match == MATCH_NAME && trial->source != SOURCE_DEFAULT && !site->facts->build_id.size && loads <= 1;
}

// Whether the reading can stand without evidence for it.
static bool is_plausible(const struct site *site, const struct trial *trial) {
    const struct identity *binary = binary_identity(trial->binary);
    bool places_all = trial->placed == site_region(site)->locations.count;
    if (trial->is_assumed)
        return false;
    if (trial->reading.kind == READING_LINK || trial->reading.kind == READING_FILE_OFFSET)
        return places_all || binary->format == FORMAT_SYMBOL_MAP ||
               (trial->reading.kind == READING_LINK && binary->kind == KIND_FIXED);
    return trial->fit >= FIT_PARTLY || places_all;
}

// Without an ID, a mapping of another length is of another build.
static bool is_misfit(const struct site *site, const struct trial *trial) {
    bool by_range = site->facts->has_range && (trial->reading.kind == READING_RUN_TIME ||
                                               (trial->reading.kind == READING_LINK && trial->reading.first));
    return by_range && trial->fit < FIT_PAGES && trial->match != MATCH_BUILD_ID && trial->match != MATCH_FORCED;
}

// The stacks would test the file that ran, so a debug-only file that they cannot test is not taken on trust.
static bool evades_the_stacks(struct site *site, const struct trial *trial) {
    const struct evidence *own = &trial->evidence;
    return trial->match == MATCH_NAME && binary_states_calls_only(trial->binary) && !own->callers &&
           own->bad_if_moved < SOME_BAD_IF_MOVED && site_callers(site)->count >= ENOUGH_CALLERS;
}

// For a trial that the profile speaks neither for nor against.
static enum verdict verdict_on_trust(struct site *site, const struct trial *trial) {
    if (!is_plausible(site, trial) || !(trial->has_inode || is_vouched_for(site, trial)))
        return VERDICT_UNPROVEN;
    if (trial->has_inode)
        return VERDICT_SUPPORTED;
    return evades_the_stacks(site, trial) ? VERDICT_UNTESTABLE : VERDICT_UNVERIFIED;
}

enum verdict verdict_of(struct site *site, const struct trial *trial, const struct evidence *others) {
    const struct evidence *own = &trial->evidence;
    bool shares = trial->reading.kind == READING_RUN_TIME && !trial->is_assumed && trial->fit >= FIT_PARTLY &&
                  binary_identity(trial->binary)->format == FORMAT_ELF && trial->match != MATCH_LAYOUT;
    bool is_backed = shares && evidence_supports(others, ENOUGH_CALLERS);
    bool needs_more = trial->reading.kind == READING_SLIDE || is_misfit(site, trial);
    bool is_supported = evidence_supports(own, needs_more ? AMPLE_CALLERS : ENOUGH_CALLERS);
    bool is_refuted = is_backed ? evidence_refutes(own) && evidence_failures(own) > 2
                                : evidence_refutes(own) ||
                                      (shares && evidence_refutes(others) && (!is_supported || evidence_failures(own)));
    if (is_misfit(site, trial) && !is_backed && (!is_supported || evidence_failures(own)))
        return VERDICT_MISFIT;
    if (is_refuted)
        return trial->match == MATCH_FORCED && !trial->is_assumed ? VERDICT_UNVERIFIED : VERDICT_REFUTED;
    if (is_supported || is_backed || (trial->fit == FIT_BYTES && trial->match != MATCH_BUILD_ID))
        return VERDICT_SUPPORTED;
    return verdict_on_trust(site, trial);
}
