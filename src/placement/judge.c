// Tries a binary on some sites: proposes its readings, and gathers as much evidence as each needs.
#include "base/file.h"
#include "placement/evidence.h"

static bool stands_alone(const struct site *site) {
    return !site->has_rival_builds && site_region(site)->trials.count == site->first_trial + 1;
}

// The usual case, which pays for no evidence: the build ID is right, and the mapping is ordinary and fits.
static bool is_settled(const struct site *site, const struct trial *trial) {
    return trial->match == MATCH_BUILD_ID && stands_alone(site) && !trial->is_assumed && site_is_ordinary(site) &&
           !site_region(site)->is_adopted &&
           trial->fit >= (trial->reading.kind == READING_RUN_TIME ? FIT_PARTLY : FIT_PAGES);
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
