#include "report/words.h"

enum { MOST_CANDIDATES = 12, LONGEST_TEXT = 4096 };

struct str report_keep(struct report *report, struct str text) {
    return string_pool_get(&report->texts, string_pool_add(&report->texts, str_take(text, LONGEST_TEXT)));
}

// Empties the buffer.
static struct str keep_buffer(struct report *report, struct buffer *text) {
    struct str kept = report_keep(report, buffer_view(text));
    buffer_deinit(text);
    return kept;
}

static void add_share(struct share *sum, struct share share) {
    sum->weight += share.weight;
    sum->locations += share.locations;
}

static void add_tally(struct tally *sum, const struct tally *tally) {
    for (enum blank_reason reason = 0; reason < REASON_COUNT; reason++)
        add_share(&sum->by_reason[reason], tally->by_reason[reason]);
    add_share(&sum->with_lines, tally->with_lines);
}

struct share tally_blank(const struct tally *tally) {
    struct share blank = {0};
    for (enum blank_reason reason = REASON_NOT_CODE + 1; reason < REASON_COUNT; reason++)
        add_share(&blank, tally->by_reason[reason]);
    return blank;
}

struct share tally_counted(const struct tally *tally) {
    struct share counted = tally_blank(tally);
    add_share(&counted, tally->by_reason[REASON_NONE]);
    return counted;
}

double percent_of(struct share part, struct share whole, double if_empty) {
    return whole.weight > 0 ? 100 * (part.weight / whole.weight) : if_empty;
}

double tally_coverage(const struct tally *tally) {
    return percent_of(tally->by_reason[REASON_NONE], tally_counted(tally), 100);
}

static int compare_shares(struct share a, struct share b) {
    return a.weight != b.weight ? COMPARE(a.weight, b.weight) : COMPARE(a.locations, b.locations);
}

enum blank_reason tally_main_reason(const struct tally *tally) {
    enum blank_reason worst = REASON_NOT_CODE + 1;
    for (enum blank_reason reason = worst; reason < REASON_COUNT; reason++)
        if (compare_shares(tally->by_reason[reason], tally->by_reason[worst]) > 0)
            worst = reason;
    return tally->by_reason[worst].locations ? worst : REASON_NONE;
}

static struct tally tally_region(const struct profile *profile, const struct region *region,
                                 const enum blank_reason *reasons) {
    struct tally tally = {0};
    vec_for (index, &region->locations) {
        const struct location *location = &profile->locations.items[*index];
        struct share share = {profile->uses[*index].weight, profile->uses[*index].is_used};
        add_share(&tally.by_reason[reasons[*index]], share);
        if (reasons[*index] == REASON_NONE && profile->lines.items[location->first_line].line)
            add_share(&tally.with_lines, share);
    }
    return tally;
}

static void add_rule(struct outcome *outcome, const char *name) {
    vec_for (known, &outcome->rules)
        if (known->data == name)
            return;
    vec_push(&outcome->rules, str_from(name));
}

// Distributions name a debug file after the build ID less its first byte, which would be taken for the ID.
static void describe_missing_debug_file(const struct outcome *outcome, struct str debuglink, struct buffer *out) {
    buffer_append_str(out, STR("it has no source lines: no debug file was found"));
    if (outcome->file_id.size)
        buffer_format(out, " with build ID %s", outcome->file_id.data);
    if (!outcome->file_id.size || !str_contains(debuglink, str_drop(outcome->file_id, 2)))
        buffer_format(out, " (it asks for %s)", debuglink.data);
}

static void describe_file(struct report *report, struct outcome *outcome, const struct trial *trial,
                          const struct resolver *resolver) {
    const struct binary *binary = trial->binary;
    struct buffer text = {0};
    describe_evidence(trial, &text);
    outcome->evidence = keep_buffer(report, &text);
    outcome->file = report_keep(report, str_from(binary->image->origin));
    struct arena arena = {0};
    outcome->file_id = report_keep(report, str_to_hex(&arena, binary_identity(binary)->build_id));
    arena_deinit(&arena);
    outcome->debug_file = report_keep(report, str_from(binary->debug == binary->image ? NULL : binary->debug->origin));
    outcome->found_by = words_for_match(trial);
    outcome->confidence = words_for_confidence(trial);
    outcome->reading = words_for_reading(trial->reading.kind);
    outcome->has_all_symbols = binary_has_all_symbols(binary);
    outcome->problem = report_keep(report, resolver_problem(resolver, binary));
    if (binary->debug->identity.has_lines)
        return;
    if (binary_identity(binary)->needs_pdb)
        outcome->problem = STR("its source lines are in a PDB file, which psym does not read");
    if (binary_identity(binary)->debuglink.size) {
        describe_missing_debug_file(outcome, binary_identity(binary)->debuglink, &text);
        outcome->problem = keep_buffer(report, &text);
    }
}

static bool is_tied(const struct region *region, const struct trial *trial) {
    return region->chosen ? region->chosen > 1 && trial < region->trials.items + region->chosen
                          : region->reason == REASON_AMBIGUOUS && trial->verdict >= VERDICT_UNVERIFIED;
}

// Guesses that came to nothing are left out, and so are the slides that lost, but for the best of a refused file.
static void describe_candidates(struct report *report, struct outcome *outcome, const struct region *region) {
    struct buffer text = {0}, tied = {0};
    const struct trial *likeliest = NULL;
    outcome->candidates.count = 0;
    vec_for (trial, &region->trials) {
        bool is_best_slide = !region->chosen && (trial == region->trials.items || trial[-1].binary != trial->binary ||
                                                 trial[-1].reading.kind != READING_SLIDE);
        bool is_guess = trial->match == MATCH_LAYOUT || (trial->reading.kind == READING_SLIDE && !is_best_slide);
        if (outcome->candidates.count == MOST_CANDIDATES || (is_guess && trial->verdict < VERDICT_UNPROVEN))
            continue;
        describe_trial(trial, region, outcome->build_id, &text);
        struct candidate candidate = {report_keep(report, str_from(trial->binary->image->origin)),
                                      trial < region->trials.items + region->chosen, keep_buffer(report, &text)};
        vec_push(&outcome->candidates, candidate);
        if (is_tied(region, trial))
            buffer_format(&tied, "%s%s as %s", tied.size ? ", " : "", candidate.path.data,
                          words_for_reading(trial->reading.kind));
        if (!region->chosen && trial->match != MATCH_LAYOUT && (!likeliest || trial->verdict > likeliest->verdict)) {
            likeliest = trial;
            buffer_format(&text, "%s: %s", candidate.path.data, candidate.result.data);
            outcome->detail = keep_buffer(report, &text);
        }
    }
    if (region->reason == REASON_DAMAGED)
        outcome->detail = report_keep(report, region->damage);
    if (tied.size)
        outcome->detail = keep_buffer(report, &tied);
}

// The outcome that a region counts towards. All libraries of the shared cache are one.
static size_t outcome_of(struct report *report, const struct profile *profile, const struct region *region) {
    uint32_t index = region->mapping;
    if (region->chosen && index == NO_MAPPING && profile->mappings.count)
        index = profile->locations.items[region->locations.items[0]].mapping;
    struct mapping mapping = index < profile->mappings.count ? profile->mappings.items[index] : (struct mapping){0};
    if (region->chosen && !mapping.filename.size)
        mapping.filename = region->trials.items[0].binary->image->name;
    if (region->reason == REASON_SHARED_CACHE && !report->by_mapping)
        mapping = (struct mapping){.filename = STR("system libraries")};
    struct buffer key = {0};
    buffer_append_counted(&key, mapping.filename);
    buffer_append_counted(&key, mapping.build_id);
    if (!mapping.build_id.size && region->chosen)
        buffer_append_counted(&key, str_from(region->trials.items[0].binary->image->origin));
    buffer_append_uleb(&key, report->by_mapping ? report->outcomes.count : 0);
    size_t number = string_pool_add(&report->outcome_keys, buffer_view(&key)) - 1;
    buffer_deinit(&key);
    if (number == report->outcomes.count)
        vec_push(&report->outcomes, (struct outcome){.name = report_keep(report, mapping.filename),
                                                     .build_id = report_keep(report, mapping.build_id)});
    return number;
}

static void describe_region(struct report *report, struct outcome *outcome, const struct placement *placement,
                            const struct region *region, const struct resolver *resolver) {
    if (region->mapping != NO_MAPPING) {
        const struct mapping_facts *facts = &placement->normalized.mappings[region->mapping];
        outcome->recorded = facts->recorded;
        outcome->recorded.filename = report_keep(report, facts->recorded.filename);
        outcome->recorded.build_id = report_keep(report, facts->recorded.build_id);
        for (size_t i = 0; i < mapping_rule_count; i++)
            if (facts->fired >> i & 1)
                add_rule(outcome, mapping_rules[i].name);
    }
    if (region->repair)
        add_rule(outcome, region->repair);
    // An outcome of several regions is as sure as the least sure of them.
    if (region->chosen &&
        (!outcome->file.size || (strcmp(outcome->confidence, "unverified") != 0 &&
                                 strcmp(words_for_confidence(region->trials.items), "unverified") == 0)))
        describe_file(report, outcome, &region->trials.items[0], resolver);
    bool is_doubtful = region->chosen != 1 && region->reason != REASON_NOT_CODE;
    if (!outcome->candidates.count || (is_doubtful && !outcome->detail.size))
        describe_candidates(report, outcome, region);
}

// The same for all outcomes of one name and build ID.
static uint64_t binary_key(struct report *report, const struct outcome *outcome) {
    return (uint64_t)string_pool_add(&report->texts, outcome->name) << 32 |
           string_pool_add(&report->texts, outcome->build_id);
}

void report_add_profile(struct report *report, const struct profile *profile, const struct placement *placement,
                        const struct resolver *resolver, const enum blank_reason *reasons) {
    struct tally whole = {0};
    struct hash_map with_lines = {0};
    VEC(size_t) sampled = {0};
    vec_for (region, &placement->regions) {
        struct tally tally = tally_region(profile, region, reasons);
        if (!tally_counted(&tally).locations && !tally.by_reason[REASON_NOT_CODE].locations)
            continue;
        size_t number = outcome_of(report, profile, region);
        describe_region(report, &report->outcomes.items[number], placement, region, resolver);
        add_tally(&report->outcomes.items[number].tally, &tally);
        add_tally(&whole, &tally);
        if (tally_counted(&tally).locations)
            vec_push(&sampled, number);
        if (tally.with_lines.locations)
            hash_map_add(&with_lines, binary_key(report, &report->outcomes.items[number]), 0);
    }
    vec_for (number, &sampled) {
        struct outcome *outcome = &report->outcomes.items[*number];
        outcome->lacks_lines |= hash_map_get(&with_lines, binary_key(report, outcome)) == HASH_MAP_ABSENT;
    }
    vec_deinit(&sampled);
    hash_map_deinit(&with_lines);
    add_tally(&report->tally, &whole);

    struct profile_outcome *outcome = vec_last(&report->profiles);
    outcome->coverage = tally_coverage(&whole);
    outcome->repairs.count = 0;
    vec_for (comment, &profile->comments) {
        struct str text = profile_string(profile, *comment);
        if (str_trim_prefix(&text, STR("psym: ")))
            vec_push(&outcome->repairs, report_keep(report, text));
    }
    vec_for (mapping, &profile->mappings)
        string_pool_add(&report->binary_names, mapping->filename);
}

void report_begin_profile(struct report *report, struct str path, struct str output) {
    vec_push(&report->profiles, (struct profile_outcome){report_keep(report, path), report_keep(report, output)});
}

void report_fail_profile(struct report *report, const struct error *err) {
    vec_last(&report->profiles)->error = report_keep(report, str_from(err->text));
}

void report_add_warning(struct report *report, struct str text) {
    vec_push(&report->warnings, report_keep(report, text));
}

static int compare_costs(const void *left, const void *right) {
    const struct outcome *a = left, *b = right;
    int orders[] = {compare_shares(tally_blank(&b->tally), tally_blank(&a->tally)),
                    compare_shares(tally_counted(&b->tally), tally_counted(&a->tally)), str_compare(a->name, b->name),
                    str_compare(a->build_id, b->build_id)};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return COMPARE(a->recorded.id, b->recorded.id);
}

static int compare_weights(const void *left, const void *right) {
    const struct outcome *a = left, *b = right;
    int order = compare_shares(tally_counted(&b->tally), tally_counted(&a->tally));
    return order ? order : compare_costs(left, right);
}

void report_finish(struct report *report) {
    vec_sort(&report->outcomes, report->by_mapping ? compare_weights : compare_costs);
}

void report_deinit(struct report *report) {
    vec_for (profile, &report->profiles)
        vec_deinit(&profile->repairs);
    vec_for (outcome, &report->outcomes) {
        vec_deinit(&outcome->rules);
        vec_deinit(&outcome->candidates);
    }
    vec_deinit(&report->profiles);
    vec_deinit(&report->outcomes);
    vec_deinit(&report->warnings);
    vec_deinit(&report->failed_gates);
    string_pool_deinit(&report->outcome_keys);
    string_pool_deinit(&report->binary_names);
    string_pool_deinit(&report->texts);
}
