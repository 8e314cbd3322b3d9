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
        vec_deinit(&lookup->functions);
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

// `*first` leads to the functions of the frame's name.
static uint32_t function_of(struct resolver *resolver, struct lookup *lookup, const struct frame *frame,
                            uint32_t *first) {
    enum { MOST_COMPARED = 32 };  // Past that a function is listed again, which only costs memory.
    uint32_t next = *first;
    for (int left = MOST_COMPARED; next && left; left--, next = lookup->functions.items[next - 1].next) {
        const struct known_function *known = &lookup->functions.items[next - 1];
        if (known->file == frame->position.file && known->start_line == frame->start_line)
            return next - 1;
    }
    struct str name = string_pool_get(&lookup->table.strings, frame->name);
    uint32_t spelling = may_be_mangled(name) ? string_pool_borrow(&resolver->spellings.names, name) : 0;
    vec_push(&lookup->functions,
             (struct known_function){frame->name, frame->position.file, frame->start_line, spelling, *first});
    *first = (uint32_t)lookup->functions.count;
    return *first - 1;
}

static void gather_answers(struct resolver *resolver, struct lookup *lookup, struct spans addresses) {
    // Each address may add one symbol's name to the strings.
    uint32_t *by_name = memory_zeroed(string_pool_count(&lookup->table.strings) + addresses.count, sizeof *by_name);
    lookup->answers = memory_zeroed(addresses.count, sizeof *lookup->answers);
    frame_list frames = {0};
    for (const struct span *address = addresses.items; address < addresses.items + addresses.count; address++) {
        frames.count = 0;
        bool is_folded = binary_frames_at(lookup->binary, &lookup->table, address->start, &frames);
        lookup->answers[address->value] =
            (struct answer){(uint32_t)lookup->frames.count, (uint32_t)frames.count, is_folded};
        vec_for (frame, &frames) {
            uint32_t function = function_of(resolver, lookup, frame, &by_name[frame->name]);
            vec_push(&lookup->frames, (struct known_frame){function, frame->position.line, frame->position.column});
        }
    }
    vec_deinit(&frames);
    free(by_name);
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

    gather_answers(resolver, lookup, spans_of(&sorted));
    vec_deinit(&lookup->table.rows);
    vec_deinit(&lookup->table.scopes);
    vec_deinit(&sorted);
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
        progress_advance(lookup->addresses.count);
    }
    spellings_demangle(&resolver->spellings, resolver->options->demangle);
    progress_end();
}

struct str resolver_problem(const struct resolver *resolver, const struct binary *binary) {
    return binary->number < resolver->lookups.count ? resolver->lookups.items[binary->number].table.problem : STR("");
}
