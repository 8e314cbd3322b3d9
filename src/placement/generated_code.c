// Code that no file explains was generated at run time, and only a JIT compiler's own symbol map can name it.
#include <inttypes.h>

#include "placement/site.h"
#include "profile/sample.h"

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

void place_generated_code(struct scene *scene) {
    struct arena arena = {0};
    struct str of_process = {0};
    bool has_process = false;
    for (size_t i = 0; i < scene->placement->regions.count; i++) {
        const struct region *region = &scene->placement->regions.items[i];
        enum mapping_kind kind = scene_mapping_kind(scene, region->mapping);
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
