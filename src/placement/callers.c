// Which locations of a profile are return addresses, and what they called.
#include "placement/site.h"
#include "profile/sample.h"

static bool is_unmapped(const struct scene *scene, uint32_t location) {
    return scene_mapping_kind(scene, scene->profile->locations.items[location].mapping) == MAPPING_UNKNOWN;
}

// Where code has no frame pointers, an unwinder that follows them records whatever the stack holds. Most of that lies
// in no mapping, and what stands next to it in a stack is no likelier to be a return address.
static bool is_beside_junk(const struct scene *scene, const uint32_t *stack, size_t count, size_t depth) {
    return !is_unmapped(scene, stack[depth]) && ((depth > 1 && is_unmapped(scene, stack[depth - 1])) ||
                                                 (depth + 1 < count && is_unmapped(scene, stack[depth + 1])));
}

static void add_callee(struct scene *scene, uint32_t caller, uint32_t callee) {
    uint32_t *known = scene->callees[caller];
    size_t slot = 0;
    while (slot < CALLEES_KEPT && known[slot] && known[slot] != callee + 1)
        slot++;
    if (slot < CALLEES_KEPT)
        known[slot] = callee + 1;
}

static void build_call_graph(struct scene *scene) {
    const struct profile *profile = scene->profile;
    scene->callees = memory_zeroed(profile->locations.count, sizeof *scene->callees);
    struct sample sample = {0};
    VEC(uint32_t) stack = {0};
    for (struct cursor samples = sample_cursor(profile); sample_read(&samples, &sample); stack.count = 0) {
        vec_for (id, &sample.location_ids)
            vec_push(&stack, profile_location_index(profile, *id));
        for (size_t depth = 1; depth < stack.count; depth++)
            if (!is_beside_junk(scene, stack.items, stack.count, depth))
                add_callee(scene, stack.items[depth], stack.items[depth - 1]);
    }
    vec_deinit(&stack);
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
