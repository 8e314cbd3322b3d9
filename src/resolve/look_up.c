// Gathers the wanted addresses, and asks each binary about them once.
#include "base/progress.h"
#include "resolve/resolver.h"

struct resolver *resolver_open(const struct resolve_options *options) {
    struct resolver *resolver = memory_zeroed(1, sizeof *resolver);
    resolver->options = options;
    return resolver;
}

void resolver_close(struct resolver *resolver) {
    vec_for (lookup, &resolver->lookups) {
        hash_map_deinit(&lookup->by_address);
        vec_deinit(&lookup->addresses);
        vec_deinit(&lookup->frames);
        frame_table_deinit(&lookup->table);
        free(lookup->answers);
        free(lookup->spelling_of);
    }
    vec_deinit(&resolver->lookups);
    spellings_deinit(&resolver->spellings);
    free(resolver);
}

bool wants_frames(const struct resolver *resolver, const struct profile *profile, const struct location *location) {
    return resolver->options->force || location_state(profile, location) != LOCATION_COMPLETE;
}

bool wants_demangling(const struct resolver *resolver, const struct profile *profile, const struct function *function) {
    struct str name = profile_string(profile, function->name), mangled = profile_string(profile, function->system_name);
    return may_be_mangled(mangled) && (resolver->options->force || !name.size || str_equal(name, mangled));
}

static void want_address(struct resolver *resolver, const struct binary *binary, uint64_t address) {
    while (resolver->lookups.count <= binary->number)
        vec_push(&resolver->lookups, (struct lookup){0});
    struct lookup *lookup = &resolver->lookups.items[binary->number];
    lookup->binary = binary;
    if (hash_map_add(&lookup->by_address, address, (uint32_t)lookup->addresses.count) == lookup->addresses.count)
        vec_push(&lookup->addresses, address);
}

void resolver_want(struct resolver *resolver, const struct profile *profile, const struct placement *placement) {
    for (size_t i = 0; i < profile->locations.count; i++) {
        const struct region *region = &placement->regions.items[placement->region_of[i]];
        uint64_t link;
        if (!region->chosen || !wants_frames(resolver, profile, &profile->locations.items[i]))
            continue;
        for (const struct trial *trial = region->trials.items; trial < region->trials.items + region->chosen; trial++)
            if (trial_locate(trial, profile, placement, i, &link))
                want_address(resolver, trial->binary, link);
    }
    vec_for (function, &profile->functions)
        if (wants_demangling(resolver, profile, function))
            string_pool_add(&resolver->spellings.names, profile_string(profile, function->system_name));
}

static void look_up_binary(struct resolver *resolver, struct lookup *lookup) {
    const struct binary *binary = lookup->binary;
    span_list sorted = {0};
    vec_reserve(&sorted, lookup->addresses.count);
    for (size_t i = 0; i < lookup->addresses.count; i++)
        vec_push(&sorted, (struct span){lookup->addresses.items[i], lookup->addresses.items[i] + 1, i});
    span_list_sort(&sorted);
    if (!resolver->options->symbols_only)
        binary_read_frames(binary, spans_of(&sorted), &lookup->table);
    if (!resolver->options->keeps_binaries_ready)
        binary->debug->source->rest(binary->debug);

    lookup->answers = memory_zeroed(sorted.count, sizeof *lookup->answers);
    vec_for (address, &sorted) {
        uint32_t first = (uint32_t)lookup->frames.count;
        bool is_folded = binary_frames_at(binary, &lookup->table, address->start, &lookup->frames);
        lookup->answers[address->value] = (struct answer){first, (uint32_t)lookup->frames.count - first, is_folded};
    }
    vec_deinit(&lookup->table.rows);
    vec_deinit(&lookup->table.scopes);
    vec_deinit(&sorted);
}

static void want_spellings(struct resolver *resolver, struct lookup *lookup) {
    lookup->spelling_of = memory_zeroed(string_pool_count(&lookup->table.strings), sizeof *lookup->spelling_of);
    vec_for (frame, &lookup->frames) {
        struct str name = string_pool_get(&lookup->table.strings, frame->name);
        if (!lookup->spelling_of[frame->name] && may_be_mangled(name))
            lookup->spelling_of[frame->name] = string_pool_borrow(&resolver->spellings.names, name);
    }
}

void resolver_look_up(struct resolver *resolver) {
    uint64_t total = 0;
    vec_for (lookup, &resolver->lookups)
        total += lookup->addresses.count;
    progress_begin("looking up addresses", total);
    vec_for (lookup, &resolver->lookups) {
        if (!lookup->binary)
            continue;
        look_up_binary(resolver, lookup);
        want_spellings(resolver, lookup);
        progress_advance(lookup->addresses.count);
    }
    spellings_demangle(&resolver->spellings, resolver->options->demangle);
    progress_end();
}

struct str resolver_problem(const struct resolver *resolver, const struct binary *binary) {
    return binary->number < resolver->lookups.count ? resolver->lookups.items[binary->number].table.problem : STR("");
}
