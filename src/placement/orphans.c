// Locations in anonymous memory or in no mapping. A loader that moves code to huge pages leaves such memory, and so
// does a profiler that lists only a file's first segment. Then a mapping nearby gives the file and its load address.
// What is left was generated at run time, and only a JIT's own symbol map can name it.
#include <inttypes.h>

#include "placement/site.h"
#include "profile/sample.h"

enum { MOST_NEIGHBOURS = 32 };
#define FARTHEST_NEIGHBOUR ((uint64_t)1 << 30)

static enum mapping_kind kind_of(const struct scene *scene, uint32_t mapping) {
    return mapping == NO_MAPPING ? MAPPING_UNKNOWN : scene->placement->normalized.mappings[mapping].kind;
}

static bool is_orphan(const struct scene *scene, uint32_t location) {
    const struct region *region = &scene->placement->regions.items[scene->placement->region_of[location]];
    enum mapping_kind kind = kind_of(scene, region->mapping);
    if (region->is_adopted || !region->needs_frames || !scene_address(scene, location))
        return false;
    if (kind == MAPPING_ANONYMOUS || kind == MAPPING_UNKNOWN)
        return !region->chosen;
    const struct mapping *own = &scene->profile->mappings.items[region->mapping];
    uint64_t link;
    return kind == MAPPING_FILE && scene_address(scene, location) - own->start >= own->limit - own->start &&
           !(region->chosen &&
             trial_locate(&region->trials.items[0], scene->profile, scene->placement, location, &link));
}

// Each orphan with the file mapping next below or above it, as the value and the start of a span.
static span_list pair_with_neighbours(const struct scene *scene, struct spans files, bool above) {
    span_list pairs = {0};
    for (uint32_t location = 0; location < scene->profile->locations.count; location++) {
        if (!is_orphan(scene, location))
            continue;
        uint64_t address = scene_address(scene, location);
        size_t index = spans_seek(files, address) - !above;
        if (index >= files.count || spans_find(files, address))
            continue;
        const struct span *file = &files.items[index];
        if ((above ? file->start - address : address - file->end) < FARTHEST_NEIGHBOUR)
            vec_push(&pairs, (struct span){.start = file->value, .value = location});
    }
    span_list_sort(&pairs);
    return pairs;
}

// The locations that the neighbour's binary does not place go back to where they were.
static void try_neighbour(struct scene *scene, const struct span *pairs, size_t count) {
    struct placement *placement = scene->placement;
    uint32_t index = (uint32_t)placement->regions.count, *before = memory_zeroed(count, sizeof *before);
    vec_push(&placement->regions,
             (struct region){.mapping = (uint32_t)pairs[0].start, .is_adopted = true, .needs_frames = true});
    struct region *region = vec_last(&placement->regions);
    for (size_t i = 0; i < count; i++) {
        vec_push(&region->locations, (uint32_t)pairs[i].value);
        before[i] = placement->region_of[pairs[i].value];
        placement->region_of[pairs[i].value] = index;
    }
    struct site site = site_of(scene, index);
    find_binaries(&site, 1);
    site_deinit(&site);
    region->locations.count = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t link;
        if (region->chosen && trial_locate(&region->trials.items[0], scene->profile, placement, pairs[i].value, &link))
            vec_push(&region->locations, (uint32_t)pairs[i].value);
        else
            placement->region_of[pairs[i].value] = before[i];
    }
    free(before);
}

static void drop_adopted_locations(struct placement *placement) {
    for (uint32_t index = 0; index < placement->regions.count; index++) {
        struct region *region = &placement->regions.items[index];
        size_t kept = 0;
        vec_for (location, &region->locations)
            if (placement->region_of[*location] == index)
                region->locations.items[kept++] = *location;
        region->locations.count = kept;
    }
}

static void adopt_by_neighbours(struct scene *scene) {
    span_list files = {0};
    vec_for (mapping, &scene->by_file)
        if (kind_of(scene, (uint32_t)mapping->value) == MAPPING_FILE)
            vec_push(&files, *mapping);
    span_list_flatten(&files);
    for (int above = 0; above < 2; above++) {
        span_list pairs = pair_with_neighbours(scene, spans_of(&files), above);
        for (size_t first = 0, end = 0, tried = 0; first < pairs.count && tried < MOST_NEIGHBOURS;
             first = end, tried++) {
            while (end < pairs.count && pairs.items[end].start == pairs.items[first].start)
                end++;
            try_neighbour(scene, &pairs.items[first], end - first);
        }
        vec_deinit(&pairs);
    }
    vec_deinit(&files);
    drop_adopted_locations(scene->placement);
}

// The process of all samples, by their label "pid". 0 if they have none, or are of several.
static uint64_t only_process(const struct profile *profile) {
    uint32_t key = string_pool_find(&profile->strings, STR("pid"));
    uint64_t only = 0;
    bool are_several = key == HASH_MAP_ABSENT;
    struct sample sample = {0};
    for (struct cursor samples = sample_cursor(profile); !are_several && sample_read(&samples, &sample);) {
        vec_for (label, &sample.labels) {
            uint64_t process = (uint64_t)label->number;
            if (label->key != key ||
                (label->text && !str_parse_decimal(profile_string(profile, (uint32_t)label->text), &process)))
                continue;
            are_several |= only && process != only;
            only = process;
        }
    }
    sample_deinit(&sample);
    return are_several ? 0 : only;
}

static bool is_process_map(struct str name) {
    return str_starts_with(name, STR("perf-")) && str_ends_with(name, STR(".map"));
}

// A map that the user passed serves any process, unless its name says that it is another's.
static void try_jit_maps(struct site *site, struct str map_path) {
    struct search *search = site->scene->search;
    struct str wanted_name = path_base_name(map_path);
    struct findings maps = {0};
    vec_for (lead, &search_given_maps(search)->leads) {
        struct str name = lead->binary->image->name;
        if (binary_identity(lead->binary)->kind != KIND_KERNEL &&
            (!map_path.size || !is_process_map(name) || str_equal(name, wanted_name)))
            vec_push(&maps.leads, *lead);
    }
    try_given(site, &maps, MATCH_NAME);
    findings_deinit(&maps);
    static const enum source sources[] = {SOURCE_SUPPLIED, SOURCE_DEFAULT};
    for (size_t i = 0; i < COUNT_OF(sources) && map_path.size && !site_region(site)->chosen; i++)
        try_given(site, search_by_name(search, &(struct wanted){.path = map_path}, sources[i]), MATCH_NAME);
}

static void name_generated_code(struct scene *scene) {
    struct arena arena = {0};
    struct str of_process = {0};
    bool has_process = false;
    for (size_t i = 0; i < scene->placement->regions.count; i++) {
        const struct region *region = &scene->placement->regions.items[i];
        enum mapping_kind kind = kind_of(scene, region->mapping);
        if ((kind != MAPPING_ANONYMOUS && kind != MAPPING_UNKNOWN) || region->chosen || !region->needs_frames ||
            !region->locations.count || region->reason != REASON_NONE)
            continue;
        struct site site = site_of(scene, i);
        bool is_named = is_process_map(path_base_name(site.mapping->filename));
        uint64_t process = is_named || has_process ? 0 : only_process(scene->profile);
        has_process |= !is_named;
        if (process)
            of_process = str_format(&arena, "/tmp/perf-%" PRIu64 ".map", process);
        try_forced_files(&site);
        if (!region->chosen && !scene->options->require_build_id)
            try_jit_maps(&site, is_named ? site.mapping->filename : of_process);
        site_deinit(&site);
    }
    arena_deinit(&arena);
}

void adopt_orphans(struct scene *scene) {
    adopt_by_neighbours(scene);
    name_generated_code(scene);
}
