// Which locations of a profile are return addresses, and what they called.
#include "placement/site.h"
#include "profile/sample.h"

static void build_call_graph(struct scene *scene) {
    const struct profile *profile = scene->profile;
    scene->callees = memory_zeroed(profile->locations.count, sizeof *scene->callees);
    struct sample sample = {0};
    for (struct cursor samples = sample_cursor(profile); sample_read(&samples, &sample);) {
        uint32_t callee = 0;
        vec_for (id, &sample.location_ids) {
            uint32_t caller = profile_location_index(profile, *id), *known = scene->callees[caller];
            size_t slot = 0;
            while (callee && slot < CALLEES_KEPT && known[slot] && known[slot] != callee)
                slot++;
            if (callee && slot < CALLEES_KEPT)
                known[slot] = callee;
            callee = caller + 1;
        }
    }
    sample_deinit(&sample);
}

static bool is_in_kernel(const struct scene *scene, uint32_t location) {
    return scene_address(scene, location) >> 63 ||
           scene_mapping_kind(scene, scene->profile->locations.items[location].mapping) == MAPPING_KERNEL;
}

bool is_call(const struct scene *scene, uint32_t caller, uint32_t callee) {
    uint64_t distance = scene_address(scene, callee) - scene_address(scene, caller);
    bool is_repeat = distance <= 1 && !scene->profile->uses[callee].is_caller;
    return !is_repeat && (is_in_kernel(scene, caller) || !is_in_kernel(scene, callee));
}

uint32_t first_callee(const struct scene *scene, uint32_t caller) {
    const uint32_t *callees = scene->callees[caller];
    for (size_t i = 0; i < CALLEES_KEPT && callees[i]; i++)
        if (is_call(scene, caller, callees[i] - 1))
            return callees[i] - 1;
    return HASH_MAP_ABSENT;
}

const span_list *site_callers(struct site *site) {
    struct scene *scene = site->scene;
    if (site->has_callers)
        return &site->callers;
    site->has_callers = true;
    vec_for (location, &site_region(site)->locations) {
        if (!scene->profile->uses[*location].is_caller)
            continue;
        if (!scene->callees)
            build_call_graph(scene);
        uint64_t address = scene_address(scene, *location);
        if (first_callee(scene, *location) != HASH_MAP_ABSENT)
            vec_push(&site->callers, (struct span){address, address + 1, *location});
    }
    span_list_flatten(&site->callers);
    return &site->callers;
}
