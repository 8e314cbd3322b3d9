// Locations in anonymous memory or in no mapping. A loader that moves code to huge pages leaves such memory, and so
// does a profiler that lists only a file's first segment. Then a mapping nearby gives the file and its load address.
#include "placement/site.h"

enum { MOST_NEIGHBOURS = 32 };
#define FARTHEST_NEIGHBOUR ((uint64_t)1 << 30)

static bool is_orphan(const struct scene *scene, uint32_t location) {
    const struct region *region = &scene->placement->regions.items[scene->placement->region_of[location]];
    enum mapping_kind kind = scene_mapping_kind(scene, region->mapping);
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

void adopt_orphans(struct scene *scene) {
    span_list files = {0};
    vec_for (mapping, &scene->by_file)
        if (scene_mapping_kind(scene, (uint32_t)mapping->value) == MAPPING_FILE)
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
