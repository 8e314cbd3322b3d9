#include "profile/profile.h"

#include <inttypes.h>
#include <math.h>

#include "profile/sample.h"

void profile_deinit(struct profile *profile) {
    arena_deinit(&profile->arena);
    string_pool_deinit(&profile->strings);
    buffer_deinit(&profile->samples);
    vec_deinit(&profile->sample_types);
    vec_deinit(&profile->mappings);
    vec_deinit(&profile->locations);
    vec_deinit(&profile->functions);
    vec_deinit(&profile->lines);
    vec_deinit(&profile->comments);
    hash_map_deinit(&profile->location_by_id);
    hash_map_deinit(&profile->mapping_by_id);
    hash_map_deinit(&profile->function_by_id);
    *profile = (struct profile){0};
}

size_t profile_size(const struct profile *profile) {
    return profile->samples.capacity + profile->arena.total + profile->strings.arena.total +
           profile->locations.capacity * sizeof(struct location) + profile->mappings.capacity * sizeof(struct mapping);
}

size_t profile_default_column(const struct profile *profile) {
    struct str wanted = profile_string(profile, profile->default_sample_type);
    for (size_t column = 0; wanted.size && column < profile->sample_types.count; column++)
        if (str_equal(profile_string(profile, profile->sample_types.items[column].type), wanted))
            return column;
    return profile->sample_types.count - 1;
}

static bool index_locations(struct profile *profile, struct error *err) {
    hash_map_deinit(&profile->location_by_id);
    profile->location_ids_are_dense = true;
    for (size_t i = 0; i < profile->locations.count; i++)
        profile->location_ids_are_dense &= profile->locations.items[i].id == i + 1;
    for (uint32_t i = 0; !profile->location_ids_are_dense && i < profile->locations.count; i++) {
        uint64_t id = profile->locations.items[i].id;
        if (id == 0)
            return error_set(err, "a location has the id 0");
        if (hash_map_add(&profile->location_by_id, id, i) != i)
            return error_set(err, "two locations have the id %" PRIu64, id);
    }
    return true;
}

static bool weigh_sample(struct profile *profile, const struct sample *sample, size_t column, struct error *err) {
    if (sample->values.count != profile->sample_types.count)
        return error_set(err, "it has %zu values for %zu sample types", sample->values.count,
                         profile->sample_types.count);
    vec_for (label, &sample->labels) {
        size_t strings = string_pool_count(&profile->strings);
        if (label->key >= strings || label->text >= strings || label->unit >= strings)
            return error_set(err, "a label names a string that is not in the string table");
    }
    double weight = fabs((double)sample->values.items[column]);
    for (size_t depth = 0; depth < sample->location_ids.count; depth++) {
        uint32_t index = profile_location_index(profile, sample->location_ids.items[depth]);
        if (index == HASH_MAP_ABSENT)
            return error_set(err, "it names the missing location %" PRIu64, sample->location_ids.items[depth]);
        struct location_use *use = &profile->uses[index];
        use->weight += weight;
        use->is_used = true;
        use->is_caller |= depth > 0;
    }
    return true;
}

bool profile_index(struct profile *profile, struct error *err) {
    if (!profile->sample_types.count)
        return error_set(err, "it has no sample types");
    if (!index_locations(profile, err))
        return false;
    profile->uses = arena_alloc(&profile->arena, profile->locations.count, sizeof *profile->uses);
    size_t column = profile_default_column(profile), number = 1;
    struct cursor samples = sample_cursor(profile);
    struct sample sample = {0};
    bool sound = true;
    for (; sound && cursor_left(&samples); number += sound)
        sound = sample_read(&samples, &sample) ? weigh_sample(profile, &sample, column, err)
                                               : error_set(err, "its encoding is damaged");
    sample_deinit(&sample);
    return sound || error_prefix(err, "sample %zu", number);
}

// Ids are nearly always 1, 2, 3 and so on, and then `taken` is empty. Counting on from the highest could overflow.
static uint64_t next_free_id(uint64_t *last, const struct hash_map *taken) {
    do
        ++*last;
    while (hash_map_get(taken, *last) != HASH_MAP_ABSENT);
    return *last;
}

uint32_t profile_add_mapping(struct profile *profile, struct mapping mapping) {
    mapping.id = next_free_id(&profile->last_mapping_id, &profile->mapping_by_id);
    vec_push(&profile->mappings, mapping);
    return (uint32_t)profile->mappings.count - 1;
}

uint32_t profile_add_function(struct profile *profile, struct function function) {
    function.id = next_free_id(&profile->last_function_id, &profile->function_by_id);
    vec_push(&profile->functions, function);
    return (uint32_t)profile->functions.count - 1;
}

static struct value_type value_type_from(struct profile *profile, struct str type, struct str unit) {
    uint32_t type_number = string_pool_add(&profile->strings, type);
    return (struct value_type){type_number, string_pool_add(&profile->strings, unit)};
}

void profile_add_sample_type(struct profile *profile, struct str type, struct str unit) {
    vec_push(&profile->sample_types, value_type_from(profile, type, unit));
}

void profile_set_period(struct profile *profile, struct str type, struct str unit, int64_t period) {
    profile->has_period_type = true;
    profile->period_type = value_type_from(profile, type, unit);
    profile->period = period;
}

void profile_add_comment(struct profile *profile, struct str text) {
    size_t known = string_pool_count(&profile->strings);
    uint32_t number = string_pool_add(&profile->strings, text);
    for (size_t i = 0; number < known && i < profile->comments.count; i++)
        if (str_equal(profile_string(profile, profile->comments.items[i]), text))
            return;
    vec_push(&profile->comments, number);
}
