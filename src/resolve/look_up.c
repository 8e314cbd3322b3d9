// Gathers the wanted addresses, and asks each binary about them once.
#include "base/progress.h"
#include "base/workers.h"
#include "resolve/resolver.h"

struct resolver *resolver_open(const struct resolve_options *options) {
    struct resolver *resolver = memory_zeroed(1, sizeof *resolver);
    resolver->options = options;
    return resolver;
}

void resolver_start_over(struct resolver *resolver) {
    vec_for (lookup, &resolver->lookups) {
        hash_map_deinit(&lookup->by_address);
        vec_deinit(&lookup->addresses);
        vec_deinit(&lookup->frames);
        frame_table_deinit(&lookup->table);
        free(lookup->answers);
        vec_deinit(&lookup->functions);
    }
    vec_deinit(&resolver->lookups);
    resolver->has_started_over = true;
}

void resolver_close(struct resolver *resolver) {
    resolver_start_over(resolver);
    function_cache_deinit(&resolver->cache);
    spellings_deinit(&resolver->spellings);
    free(resolver);
}

// Whether the location's frames may be replaced, or added to.
static bool wants_frames(const struct resolver *resolver, const struct profile *profile,
                         const struct location *location) {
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
            spellings_add(&resolver->spellings, profile_string(profile, function->system_name));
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
    uint32_t spelling = spellings_add(&resolver->spellings, string_pool_get(&lookup->table.strings, frame->name));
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

static span_list sorted_addresses(const struct lookup *lookup) {
    span_list sorted = {0};
    vec_reserve(&sorted, lookup->addresses.count);
    for (size_t i = 0; i < lookup->addresses.count; i++)
        vec_push(&sorted, (struct span){lookup->addresses.items[i], lookup->addresses.items[i] + 1, i});
    span_list_sort(&sorted);
    return sorted;
}

static void read_table(const struct resolver *resolver, struct lookup *lookup, struct spans addresses) {
    struct part *debug = lookup->binary->debug;
    binary_read_frames(lookup->binary, addresses, &lookup->table);
    if (!resolver->options->keeps_binaries_ready)
        debug->source->rest(debug);
}

// Forking workers for each of many small binaries would take longer than reading them. So each is one job.
struct small_binaries {
    const struct resolver *resolver;
    VEC(struct lookup *) lookups;
};

static void read_small_binary(void *context, size_t index, struct buffer *result) {
    const struct small_binaries *small = context;
    struct lookup *lookup = small->lookups.items[index];
    span_list sorted = sorted_addresses(lookup);
    read_table(small->resolver, lookup, spans_of(&sorted));
    frame_table_encode(&lookup->table, result);
    frame_table_deinit(&lookup->table);
    vec_deinit(&sorted);
}

// One whose job has died is read again by itself, where a crash costs only a unit.
static void collect_small_binary(void *context, size_t index, enum job_status status, struct str result) {
    struct lookup *lookup = ((const struct small_binaries *)context)->lookups.items[index];
    lookup->has_table = status == JOB_DONE && frame_table_merge(&lookup->table, result);
    if (lookup->has_table)
        frame_table_finish(&lookup->table);
    else
        frame_table_deinit(&lookup->table);
}

static bool is_small_file(const struct binary *binary) {
    enum { SMALL_CODE = 2 << 20 };
    const struct identity *identity = &binary->debug->identity;
    uint64_t code = 0;
    for (size_t i = 0; i < identity->segment_count; i++)
        code |= identity->segments[i].is_code ? identity->segments[i].memory_size : 0;
    return identity->has_lines && !binary->debug->is_stored && code < SMALL_CODE;
}

static void read_small_binaries(struct resolver *resolver) {
    struct small_binaries small = {resolver};
    vec_for (lookup, &resolver->lookups)
        if (lookup->binary && is_small_file(lookup->binary))
            vec_push(&small.lookups, lookup);
    struct error ignored;
    if (small.lookups.count >= 2 * workers_count() + 2 && !resolver->options->keeps_binaries_ready)
        workers_run(&(struct job_batch){small.lookups.count, &small, read_small_binary, collect_small_binary},
                    &ignored);
    vec_deinit(&small.lookups);
}

static void look_up_binary(struct resolver *resolver, struct lookup *lookup) {
    enum { MOST_FROM_CACHE = 4 };  // Each miss is read by itself, so more are faster together.
    span_list sorted = sorted_addresses(lookup);
    bool needs_table = !resolver->options->symbols_only && !lookup->has_table;
    if (needs_table && resolver->has_started_over && sorted.count <= MOST_FROM_CACHE)
        function_cache_read(resolver, lookup);
    else if (needs_table)
        read_table(resolver, lookup, spans_of(&sorted));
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
    if (!resolver->options->symbols_only)
        read_small_binaries(resolver);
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
