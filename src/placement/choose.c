// Which of a region's trials win.
#include "placement/site.h"

enum { MOST_TIED = 16 };

// Junk frames fail under every candidate, so one failure more counts only against a clean record.
static bool beats(const struct trial *a, const struct trial *b, size_t locations) {
    if (a->verdict != b->verdict)
        return a->verdict > b->verdict;
    uint32_t of_a = evidence_failures(&a->evidence), of_b = evidence_failures(&b->evidence);
    if (of_a + 2 <= of_b || of_b + 2 <= of_a || !of_a != !of_b)
        return of_a < of_b;
    if ((a->placed == locations) != (b->placed == locations))
        return a->placed == locations;
    bool a_has_code = binary_identity(a->binary)->has_code, b_has_code = binary_identity(b->binary)->has_code;
    if (a->verdict == VERDICT_SUPPORTED && a_has_code != b_has_code)  // A debug-only file has passed fewer tests.
        return a_has_code;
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
