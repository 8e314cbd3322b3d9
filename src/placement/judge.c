// Tries a binary on some sites, and gives each trial its verdict.
#include "base/file.h"
#include "placement/evidence.h"

enum {
    SOME_BAD_IF_MOVED = 4,  // With so many, code that has moved passes once in fifty times.
};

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

// `others` is the evidence of all the file's mappings that fit it, this one's included.
static enum verdict verdict_of(struct site *site, const struct trial *trial, const struct evidence *others) {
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
    if (!is_plausible(site, trial))
        return VERDICT_UNPROVEN;
    if (trial->has_inode)
        return VERDICT_SUPPORTED;
    if (!is_vouched_for(site, trial))
        return VERDICT_UNPROVEN;
    return evades_the_stacks(site, trial) ? VERDICT_UNTESTABLE : VERDICT_UNVERIFIED;
}

static bool stands_alone(const struct site *site) {
    return !site->has_rival_builds && site_region(site)->trials.count == site->first_trial + 1;
}

// The usual case, which pays for no evidence: the build ID is right, and the mapping is ordinary and fits.
static bool is_settled(const struct site *site, const struct trial *trial) {
    const struct region *region = site_region(site);
    return trial->match == MATCH_BUILD_ID && stands_alone(site) && !trial->is_assumed && site_is_ordinary(site) &&
           !region->is_adopted && trial->fit >= (trial->reading.kind == READING_RUN_TIME ? FIT_PARTLY : FIT_PAGES);
}

// DWARF's calls cost a second walk through it, which a build ID spares unless there is something to choose.
static void gather_evidence(struct site *site, struct trial *trial) {
    if (binary_knows_branches(trial->binary))
        test_calls(site, trial);
    else if (binary_states_calls_only(trial->binary) &&
             (trial->match != MATCH_BUILD_ID || trial->is_assumed || !stands_alone(site)))
        test_stated_calls(site, trial);
    if (trial->match != MATCH_BUILD_ID || site->has_rival_builds)
        test_bounds(site, trial);
    if (!site->scene->options->force)  // The user says that those names are not to be trusted.
        test_names(site, trial);
}

// Returns whether some trial is settled or has the evidence on its side.
static bool examine(struct site *site, size_t first, struct evidence *shared) {
    struct region *region = site_region(site);
    bool has_good_one = false;
    for (size_t i = first; i < region->trials.count; i++) {
        struct trial *trial = &region->trials.items[i];
        if (is_settled(site, trial)) {
            trial->verdict = VERDICT_SUPPORTED;
            return true;
        }
        gather_evidence(site, trial);
        has_good_one |= evidence_supports(&trial->evidence, ENOUGH_CALLERS);
        if (trial->reading.kind == READING_RUN_TIME && trial->fit >= FIT_PAGES)
            evidence_add(shared, &trial->evidence);
    }
    return has_good_one;
}

// File systems reuse the inode of a file that was replaced, so its age counts too. The device is not compared:
// on overlayfs and btrfs, stat(2) and the memory map give different ones.
static bool has_recorded_inode(const struct site *site, const struct trial *trial) {
    struct stat status;
    return trial->source == SOURCE_DEFAULT && site->mapping->inode &&
           stat(trial->binary->image->origin, &status) == 0 && status.st_ino == site->mapping->inode &&
           time_in_nanoseconds(status.st_ctim) <= site->scene->profile->written_at;
}

static void try_binary(struct site *site, struct trial candidate, struct evidence *shared) {
    struct region *region = site_region(site);
    const struct identity *binary = binary_identity(candidate.binary);
    site->first_trial = region->trials.count;
    if (identity_contradicts_id(binary, site->facts->build_id)) {
        candidate.verdict = VERDICT_OTHER_BUILD_ID;
        vec_push(&region->trials, candidate);
        return;
    }
    candidate.has_inode = has_recorded_inode(site, &candidate);
    propose_readings(site, candidate);
    bool may_have_slid = binary->kind != KIND_FIXED && !region->is_adopted &&
                         (!site_is_ordinary(site) || binary->kind == KIND_KERNEL || candidate.match == MATCH_BUILD_ID);
    bool is_data = site_is_ordinary(site) && layout_fit(site, binary) == FIT_DATA;
    if (!examine(site, site->first_trial, shared) && may_have_slid && !is_data) {
        size_t first_slide = region->trials.count;
        propose_slides(site, candidate);
        examine(site, first_slide, shared);
    }
    if (region->trials.count == site->first_trial) {
        candidate.verdict = is_data ? VERDICT_NOT_CODE : VERDICT_MISFIT;
        vec_push(&region->trials, candidate);
    }
}

void judge_binary(struct site *sites, size_t count, struct lead lead, enum match match) {
    struct evidence shared = {0};
    for (size_t i = 0; i < count; i++)
        try_binary(&sites[i], (struct trial){.binary = lead.binary, .source = lead.source, .match = match}, &shared);
    for (size_t i = 0; i < count; i++) {
        struct region *region = site_region(&sites[i]);
        for (size_t j = sites[i].first_trial; j < region->trials.count; j++) {
            struct trial *trial = &region->trials.items[j];
            if (trial->placed && trial->verdict != VERDICT_SUPPORTED)
                trial->verdict = verdict_of(&sites[i], trial, &shared);
        }
    }
}
