// Divides a profile into regions, and has each placed.
#include "placement/site.h"

bool trial_locate(const struct trial *trial, const struct profile *profile, const struct placement *placement,
                  size_t location, uint64_t *link) {
    const struct identity *binary = binary_identity(trial->binary);
    uint64_t address = placement->normalized.addresses[location];
    // Only AArch64 signs addresses. Elsewhere, what looks like a signature means that this is no address.
    if (address != profile->locations.items[location].address && binary->machine != MACHINE_AARCH64)
        return false;
    return reading_apply(&trial->reading, binary, address, link);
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

void place(const struct profile *profile, struct str profile_directory, struct search *search,
           const struct placement_options *options, struct placement *out) {
    struct scene scene = {profile, out, search, options, profile_directory};
    scene_index(&scene);
    make_regions(profile, options->force, out);
    if (!options->disabled) {
        place_files(&scene);
        adopt_orphans(&scene);
        place_generated_code(&scene);
    }
    for (size_t i = 0; i < out->regions.count; i++) {
        struct site site = site_of(&scene, i);
        if (!site_region(&site)->chosen && site_region(&site)->reason == REASON_NONE)
            site_region(&site)->reason = reason_for(&site);
    }
    scene_deinit(&scene);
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
