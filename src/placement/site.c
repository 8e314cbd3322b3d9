#include "placement/site.h"

enum { SIBLINGS_EACH_WAY = 16 };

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

void scene_index(struct scene *scene) {
    scene->kernel = NO_MAPPING;
    scene->file_of = memory_zeroed(scene->profile->mappings.count, sizeof *scene->file_of);
    scene->rank_of = memory_zeroed(scene->profile->mappings.count, sizeof *scene->rank_of);
    number_files(scene);
    sort_mappings(scene);
}

void scene_deinit(struct scene *scene) {
    free(scene->callees);
    free(scene->file_of);
    free(scene->rank_of);
    vec_deinit(&scene->by_file);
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
