// From evidence to a verdict. The thresholds rest on the error rates in docs/mappings.md.
#include "placement/site.h"

enum {
    ENOUGH_CALLERS = 3,  // A wrong address follows a call about once in thirty times.
    AMPLE_CALLERS = 8,   // Enough to outweigh a layout that is off, or a search among thousands of slides.
    ENOUGH_NAMES = 3,
    SHORTEST_TELLING_RUN = 4,
    MOST_TIED = 16,
};
static const double TELLING_CHANCE = 0.005;

static uint32_t failures(const struct evidence *e) {
    return e->bad_callers + e->bad_calls + e->bad_names;
}

// Broken unwinding scatters its failures. In a stale build they are neighbours, since all code after a change moves.
static bool has_telling_run(const struct evidence *e) {
    double chance = e->callers;
    for (uint32_t i = 0; i < e->longest_bad_run && chance >= TELLING_CHANCE; i++)
        chance *= (double)(e->bad_callers - i) / (e->callers - i);
    return e->longest_bad_run >= SHORTEST_TELLING_RUN && chance < TELLING_CHANCE;
}

static bool refutes(const struct evidence *e) {
    bool by_callers = e->bad_callers >= 2 ? 4 * e->bad_callers > e->callers : e->bad_callers && e->callers <= 2;
    return by_callers || has_telling_run(e) || (e->bad_calls >= 2 && 5 * e->bad_calls > e->calls) ||
           (e->bad_names >= 2 && 4 * e->bad_names > e->names);
}

static bool supports(const struct evidence *e, uint32_t callers_needed) {
    uint32_t callers = e->callers - e->bad_callers, calls = e->calls - e->bad_calls;
    return !refutes(e) && (callers + (calls + 1) / 2 >= callers_needed || e->names - e->bad_names >= ENOUGH_NAMES);
}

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
    bool by_offset = trial->reading.kind == READING_RUN_TIME && site->facts->has_range;
    return by_offset && trial->fit < FIT_PAGES && trial->match != MATCH_BUILD_ID && trial->match != MATCH_FORCED;
}

// `others` is the evidence of all the file's mappings that fit it, this one's included.
static enum verdict verdict_of(const struct site *site, const struct trial *trial, const struct evidence *others) {
    const struct evidence *own = &trial->evidence;
    bool shares = trial->reading.kind == READING_RUN_TIME && !trial->is_assumed && trial->fit >= FIT_PARTLY &&
                  binary_identity(trial->binary)->format == FORMAT_ELF && trial->match != MATCH_LAYOUT;
    bool is_backed = shares && supports(others, ENOUGH_CALLERS);
    bool needs_more = trial->reading.kind == READING_SLIDE || is_misfit(site, trial);
    bool is_supported = supports(own, needs_more ? AMPLE_CALLERS : ENOUGH_CALLERS);
    bool is_refuted = is_backed ? refutes(own) && failures(own) > 2
                                : refutes(own) || (shares && refutes(others) && (!is_supported || failures(own)));
    if (is_misfit(site, trial) && !is_backed && (!is_supported || failures(own)))
        return VERDICT_MISFIT;
    if (is_refuted)
        return trial->match == MATCH_FORCED && !trial->is_assumed ? VERDICT_UNVERIFIED : VERDICT_REFUTED;
    if (is_supported || is_backed || (trial->fit == FIT_BYTES && trial->match != MATCH_BUILD_ID))
        return VERDICT_SUPPORTED;
    return is_vouched_for(site, trial) && is_plausible(site, trial) ? VERDICT_UNVERIFIED : VERDICT_UNPROVEN;
}

// The usual case, which pays for no evidence: the build ID is right, and the mapping is ordinary and fits.
static bool is_settled(const struct site *site, const struct trial *trial) {
    const struct region *region = site_region(site);
    return trial->match == MATCH_BUILD_ID && !site->has_rival_builds && region->trials.count == site->first_trial + 1 &&
           !trial->is_assumed && site_is_ordinary(site) && !region->is_adopted &&
           trial->fit >= (trial->reading.kind == READING_RUN_TIME ? FIT_PARTLY : FIT_PAGES);
}

static void add_evidence(struct evidence *sum, const struct evidence *e) {
    *sum = (struct evidence){sum->callers + e->callers,
                             sum->bad_callers + e->bad_callers,
                             e->longest_bad_run > sum->longest_bad_run ? e->longest_bad_run : sum->longest_bad_run,
                             sum->calls + e->calls,
                             sum->bad_calls + e->bad_calls,
                             sum->names + e->names,
                             sum->bad_names + e->bad_names};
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
        trial->evidence = gather_evidence(site, trial);
        has_good_one |= supports(&trial->evidence, ENOUGH_CALLERS);
        if (trial->reading.kind == READING_RUN_TIME && trial->fit >= FIT_PAGES)
            add_evidence(shared, &trial->evidence);
    }
    return has_good_one;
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

// Junk frames fail under every candidate, so one failure more counts only against a clean record.
static bool beats(const struct trial *a, const struct trial *b, size_t locations) {
    if (a->verdict != b->verdict)
        return a->verdict > b->verdict;
    uint32_t of_a = failures(&a->evidence), of_b = failures(&b->evidence);
    if (of_a + 2 <= of_b || of_b + 2 <= of_a || !of_a != !of_b)
        return of_a < of_b;
    if ((a->placed == locations) != (b->placed == locations))
        return a->placed == locations;
    return a->source == SOURCE_GIVEN && b->source != SOURCE_GIVEN;
}

static bool is_beaten(const struct region *region, size_t first, const struct trial *trial) {
    for (size_t i = first; i < region->trials.count; i++)
        if (beats(&region->trials.items[i], trial, region->locations.count))
            return true;
    return false;
}

void choose_trials(struct region *region, size_t first) {
    VEC(struct trial) winners = {0}, losers = {0};
    for (size_t i = 0; i < region->trials.count; i++) {
        const struct trial *trial = &region->trials.items[i];
        if (i >= first && trial->verdict >= VERDICT_UNVERIFIED && !is_beaten(region, first, trial))
            vec_push(&winners, *trial);
        else
            vec_push(&losers, *trial);
    }
    region->chosen = winners.count;
    region->trials.count = 0;
    vec_for (trial, &winners) {
        vec_push(&region->trials, *trial);
        // Builds of one name may differ in a corner only. Guesses of different names have nothing in common.
        if (winners.count > MOST_TIED || (trial->match == MATCH_LAYOUT &&
                                          !str_equal(trial->binary->image->name, winners.items[0].binary->image->name)))
            region->reason = REASON_AMBIGUOUS;
    }
    vec_for (trial, &losers)
        vec_push(&region->trials, *trial);
    if (region->reason == REASON_AMBIGUOUS)
        region->chosen = 0;
    vec_deinit(&winners);
    vec_deinit(&losers);
}
