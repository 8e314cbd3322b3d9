#include "profile/legacy/builder.h"

#include "profile/memory_map.h"

void builder_deinit(struct builder *builder) {
    sample_deinit(&builder->sample);
    hash_map_deinit(&builder->location_by_address);
}

static uint64_t location_id(struct builder *builder, uint64_t address) {
    struct profile *profile = builder->profile;
    uint32_t index = hash_map_add(&builder->location_by_address, address, (uint32_t)profile->locations.count);
    if (index == profile->locations.count)
        vec_push(&profile->locations, (struct location){.id = index + 1, .address = address, .mapping = NO_MAPPING});
    return index + 1;
}

bool builder_add_sample(struct builder *builder, enum leaf_kind leaf, struct error *err) {
    struct sample *sample = &builder->sample;
    uint64_t *frames = sample->location_ids.items;
    size_t count = sample->location_ids.count, kept = 0;
    if (count > LIMIT_STACK_FRAMES)
        return error_set(err, "a stack is deeper than the limit of %zu frames", LIMIT_STACK_FRAMES);
    bool is_exact = leaf == LEAF_INTERRUPTED, repeats_leaf = is_exact && count > 1 && frames[0] == frames[1];
    for (size_t depth = 0; depth < count; depth++) {
        if (builder->profile->locations.count >= LIMIT_PROFILE_RECORDS)
            return error_set(err, "it has more than %zu distinct addresses", LIMIT_PROFILE_RECORDS);
        if (depth != 1 || !repeats_leaf)
            frames[kept++] = location_id(builder, frames[depth] - (depth || !is_exact));
    }
    sample->location_ids.count = kept;
    sample_write(&builder->profile->samples, sample);
    sample->location_ids.count = sample->values.count = sample->labels.count = 0;
    return true;
}

void builder_add_memory_map(struct builder *builder, struct str text) {
    memory_map_read(text, builder->profile);
    memory_map_assign_locations(builder->profile);
}
