// Divides a profile into regions, has each placed, and says why where that fails.
#include "placement/site.h"

enum { SIBLINGS_EACH_WAY = 16 };

bool trial_locate(const struct trial *trial, const struct profile *profile, const struct placement *placement,
                  size_t location, uint64_t *link) {
    const struct identity *binary = binary_identity(trial->binary);
    uint64_t address = placement->normalized.addresses[location];
    // Only AArch64 signs addresses. Elsewhere, what looks like a signature means that this is no address.
    if (address != profile->locations.items[location].address && binary->machine != MACHINE_AARCH64)
        return false;
    return reading_apply(&trial->reading, binary, address, link);
}

struct site site_of(struct scene *scene, size_t region) {
    static const struct mapping_facts no_mapping = {.kind = MAPPING_UNKNOWN};
    uint32_t mapping = scene->placement->regions.items[region].mapping;
    if (mapping == NO_MAPPING)
        return (struct site){scene, region, &no_mapping.recorded, &no_mapping};
    struct site site = {scene, region, &scene->profile->mappings.items[mapping],
                        &scene->placement->normalized.mappings[mapping]};
    if (!site.facts->has_range)
        return site;
    const struct span *sorted = scene->by_file.items;
    size_t rank = scene->rank_of[mapping], first = rank, end = rank + 1;
    while (first && rank - first < SIBLINGS_EACH_WAY &&
           scene->file_of[sorted[first - 1].value] == scene->file_of[mapping])
        first--;
    while (end < scene->by_file.count && end - rank <= SIBLINGS_EACH_WAY &&
           scene->file_of[sorted[end].value] == scene->file_of[mapping])
        end++;
    site.siblings = (struct spans){sorted + first, end - first};
    return site;
}

void site_deinit(struct site *site) {
    vec_deinit(&site->callers);
}

static void number_files(struct scene *scene) {
    const struct profile *profile = scene->profile;
    struct string_pool files = {0};
    struct buffer key = {0};
    for (size_t i = 0; i < profile->mappings.count; i++) {
        const struct mapping_facts *facts = &scene->placement->normalized.mappings[i];
        key.size = 0;
        buffer_append_counted(&key, profile->mappings.items[i].filename);
        buffer_append_counted(&key, facts->build_id);
        buffer_append_uleb(&key, 2U * facts->kind + facts->has_loader_name);
        scene->file_of[i] = string_pool_add(&files, buffer_view(&key));
        if (facts->kind == MAPPING_KERNEL && scene->kernel == NO_MAPPING)
            scene->kernel = (uint32_t)i;
    }
    buffer_deinit(&key);
    string_pool_deinit(&files);
}

static void sort_mappings(struct scene *scene) {
    const struct mapping *mappings = scene->profile->mappings.items;
    for (size_t i = 0; i < scene->profile->mappings.count; i++)
        if (scene->placement->normalized.mappings[i].has_range)
            vec_push(&scene->by_file, (struct span){.start = mappings[i].start, .value = i});
    span_list_sort(&scene->by_file);
    vec_for (span, &scene->by_file)
        span->start = scene->file_of[span->value];
    span_list_sort(&scene->by_file);
    for (uint32_t rank = 0; rank < scene->by_file.count; rank++) {
        struct span *span = &scene->by_file.items[rank];
        *span = (struct span){mappings[span->value].start, mappings[span->value].limit, span->value};
        scene->rank_of[span->value] = rank;
    }
}

// perf records every executable mapping of a process. A "caller" in none of them is what the frame pointer's
// register led to in code that has no frame pointers. A leaf did run, and the kernel's mapping may be hidden.
static bool is_unwinding_junk(const struct profile *profile, size_t index) {
    const struct location *location = &profile->locations.items[index];
    bool is_in_kernel = location->address >> 55 == 0x1ff;
    return location->mapping == NO_MAPPING && profile->uses[index].is_caller && !is_in_kernel &&
           strcmp(profile->format, PROFILE_FORMAT_PERF) == 0;
}

static void make_regions(const struct profile *profile, bool force, struct placement *placement) {
    // Each holds a region plus one.
    uint32_t *by_mapping = memory_zeroed(profile->mappings.count, sizeof *by_mapping), of_unmapped = 0, of_junk = 0;
    placement->region_of = memory_zeroed(profile->locations.count, sizeof *placement->region_of);
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const struct location *location = &profile->locations.items[i];
        bool is_junk = is_unwinding_junk(profile, i);
        uint32_t *number = is_junk                           ? &of_junk
                           : location->mapping == NO_MAPPING ? &of_unmapped
                                                             : &by_mapping[location->mapping];
        if (!*number) {
            vec_push(&placement->regions,
                     (struct region){.mapping = location->mapping, .reason = is_junk ? REASON_NOT_CODE : REASON_NONE});
            *number = (uint32_t)placement->regions.count;
        }
        struct region *region = &placement->regions.items[*number - 1];
        placement->region_of[i] = *number - 1;
        vec_push(&region->locations, i);
        region->needs_frames =
            region->needs_frames ||
            (location->address && !is_junk && (force || location_state(profile, location) != LOCATION_COMPLETE));
    }
    free(by_mapping);
}

// Strays beside real mappings are junk or generated code. Without any, they are the program.
static bool may_be_a_file(const struct scene *scene, const struct site *site) {
    enum mapping_kind kind = site->facts->kind;
    if (kind != MAPPING_UNKNOWN && kind != MAPPING_ANONYMOUS)
        return kind != MAPPING_PSEUDO && kind != MAPPING_NOT_CODE;
    if (!scene->profile->mappings.count)
        return true;
    uint32_t program = scene->profile->main_mapping;
    bool lacks_program = scene->placement->normalized.mappings[program].kind != MAPPING_FILE;
    return lacks_program && !site->mapping->filename.size &&
           (kind == MAPPING_UNKNOWN || site_region(site)->mapping == program);
}

static void place_files(struct scene *scene) {
    span_list by_file = {0};
    for (size_t i = 0; i < scene->placement->regions.count; i++) {
        const struct region *region = &scene->placement->regions.items[i];
        struct site site = site_of(scene, i);
        if (region->needs_frames && may_be_a_file(scene, &site))
            vec_push(&by_file,
                     (struct span){region->mapping == NO_MAPPING ? 0 : scene->file_of[region->mapping], 0, i});
    }
    span_list_sort(&by_file);
    VEC(struct site) sites = {0};
    for (size_t i = 0; i < by_file.count; i++) {
        vec_push(&sites, site_of(scene, by_file.items[i].value));
        if (i + 1 < by_file.count && by_file.items[i + 1].start == by_file.items[i].start)
            continue;
        find_binaries(sites.items, sites.count);
        vec_for (site, &sites)
            site_deinit(site);
        sites.count = 0;
    }
    vec_deinit(&sites);
    vec_deinit(&by_file);
}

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

static enum blank_reason reason_for(const struct site *site) {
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

void place(const struct profile *profile, struct str profile_directory, struct search *search,
           const struct placement_options *options, struct placement *out) {
    struct scene scene = {profile, out, search, options, profile_directory, NO_MAPPING};
    scene.file_of = memory_zeroed(profile->mappings.count, sizeof *scene.file_of);
    scene.rank_of = memory_zeroed(profile->mappings.count, sizeof *scene.rank_of);
    number_files(&scene);
    sort_mappings(&scene);
    make_regions(profile, options->force, out);
    if (!options->disabled) {
        place_files(&scene);
        adopt_orphans(&scene);
    }
    for (size_t i = 0; i < out->regions.count; i++) {
        struct site site = site_of(&scene, i);
        if (!site_region(&site)->chosen && site_region(&site)->reason == REASON_NONE)
            site_region(&site)->reason = reason_for(&site);
    }
    free(scene.calls.callees);
    free(scene.file_of);
    free(scene.rank_of);
    vec_deinit(&scene.by_file);
}

void place_as_told(const struct profile *profile, struct binary *binary, struct reading reading,
                   struct placement *out) {
    make_regions(profile, false, out);
    vec_for (region, &out->regions) {
        vec_push(&region->trials,
                 (struct trial){binary, SOURCE_GIVEN, MATCH_FORCED, reading, .verdict = VERDICT_SUPPORTED});
        region->chosen = 1;
    }
}

void placement_deinit(struct placement *placement) {
    vec_for (region, &placement->regions) {
        vec_deinit(&region->locations);
        vec_deinit(&region->trials);
    }
    vec_deinit(&placement->regions);
    free(placement->region_of);
    placement->region_of = NULL;
}
