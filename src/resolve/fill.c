// Decides what each location gets, and writes it into the profile.
#include "resolve/resolver.h"

// A location's frames in one binary.
struct found {
    const struct lookup *lookup;
    const struct known_frame *frames;
    uint32_t count;
    bool is_folded;
    uint64_t link;
};

struct filler {
    struct resolver *resolver;
    struct profile *profile;
    const struct placement *placement;
    uint32_t **written;  // For each binary and each of its functions: its index in the profile, plus one.
    struct hash_map function_by_strings;  // From the hash of what a function of the profile says.
    struct hash_map shared_addresses;     // Those that have one-line locations of several functions.
};

static struct str string_of(const struct found *found, uint32_t number) {
    return string_pool_get(&found->lookup->table.strings, number);
}

static const struct known_function *function_at(const struct found *found, uint32_t depth) {
    return &found->lookup->functions.items[found->frames[depth].function];
}

static struct str readable_name(const struct filler *filler, const struct found *found, uint32_t depth) {
    struct str readable = filler->resolver->spellings.readable.items[function_at(found, depth)->spelling];
    return readable.size ? readable : string_of(found, function_at(found, depth)->name);
}

static enum blank_reason find_frames(const struct filler *filler, const struct trial *trial, size_t location,
                                     struct found *out) {
    uint64_t link;
    if (!trial_locate(trial, filler->profile, filler->placement, location, &link))
        return REASON_OUTSIDE_CODE;
    size_t number = trial->binary->number;
    const struct lookup *lookup =
        number < filler->resolver->lookups.count ? &filler->resolver->lookups.items[number] : NULL;
    uint32_t index = lookup ? hash_map_get(&lookup->by_address, link) : HASH_MAP_ABSENT;
    if (index == HASH_MAP_ABSENT)  // The profile's file has changed since it was first read.
        return REASON_NOT_ASKED;
    struct answer answer = lookup->answers[index];
    if (!answer.frame_count)
        return REASON_NO_SYMBOL;
    *out =
        (struct found){lookup, &lookup->frames.items[answer.first_frame], answer.frame_count, answer.is_folded, link};
    return REASON_NONE;
}

static bool say_the_same(const struct found *a, const struct found *b) {
    for (uint32_t i = 0; a->count == b->count && i < a->count; i++) {
        const struct known_function *x = function_at(a, i), *y = function_at(b, i);
        if (!str_equal(string_of(a, x->name), string_of(b, y->name)) || x->start_line != y->start_line ||
            a->frames[i].line != b->frames[i].line || a->frames[i].column != b->frames[i].column ||
            !str_equal(path_base_name(string_of(a, x->file)), path_base_name(string_of(b, y->file))))
            return false;
    }
    return a->count == b->count;
}

static enum blank_reason find_agreed_frames(const struct filler *filler, size_t location, struct found *out) {
    const struct region *region = &filler->placement->regions.items[filler->placement->region_of[location]];
    bool has_address = filler->profile->locations.items[location].address;
    if (!region->chosen)
        return has_address || region->reason == REASON_NOT_CODE ? region->reason : REASON_NO_ADDRESS;
    if (!has_address && region->mapping != NO_MAPPING)
        return REASON_NO_ADDRESS;
    enum blank_reason reason = find_frames(filler, &region->trials.items[0], location, out);
    for (size_t i = 1; i < region->chosen; i++) {
        struct found rival = {0};
        find_frames(filler, &region->trials.items[i], location, &rival);
        if (!say_the_same(out, &rival))
            return REASON_AMBIGUOUS;
    }
    return reason;
}

static uint32_t add_source_path(const struct filler *filler, struct str path) {
    struct profile *profile = filler->profile;
    vec_for (map, &filler->resolver->options->source_maps) {
        struct str rest = path;
        if (path.size && str_trim_prefix(&rest, map->from) &&
            (!rest.size || !map->from.size || rest.data[0] == '/' || rest.data[0] == '\\' ||
             str_ends_with(map->from, STR("/")))) {
            if (!map->to.size)
                str_trim_prefix(&rest, STR("/"));
            path = str_format(&profile->arena, "%.*s%.*s", STR_ARG(map->to), STR_ARG(rest));
            break;
        }
    }
    return string_pool_borrow(&profile->strings, path);
}

// The index of a function that says the same, or `next` if there is none yet.
static uint32_t claim_function(struct filler *filler, const struct function *function, uint32_t next) {
    uint64_t fields[] = {function->name, function->system_name, function->filename, (uint64_t)function->start_line};
    return hash_map_add(&filler->function_by_strings, hash_bytes((struct str){(const char *)fields, sizeof fields}),
                        next);
}

static uint32_t write_function(struct filler *filler, const struct found *found, uint32_t depth) {
    struct profile *profile = filler->profile;
    uint32_t **of_binary = &filler->written[found->lookup->binary->number];
    if (!*of_binary)
        *of_binary = memory_zeroed(found->lookup->functions.count, sizeof **of_binary);
    uint32_t *written = &(*of_binary)[found->frames[depth].function];
    if (*written)
        return *written - 1;
    const struct known_function *known = function_at(found, depth);
    struct function function = {.start_line = known->start_line};
    function.name = function.system_name = string_pool_borrow(&profile->strings, string_of(found, known->name));
    if (known->spelling)
        function.name = string_pool_borrow(&profile->strings, readable_name(filler, found, depth));
    function.filename = add_source_path(filler, string_of(found, known->file));
    uint32_t index = claim_function(filler, &function, (uint32_t)profile->functions.count);
    if (index == profile->functions.count)
        profile_add_function(profile, function);
    *written = index + 1;
    return index;
}

static void write_frames(struct filler *filler, struct location *location, const struct found *found) {
    struct profile *profile = filler->profile;
    location->first_line = (uint32_t)profile->lines.count;
    location->line_count = found->count;
    location->is_folded = found->is_folded;
    for (uint32_t depth = 0; depth < found->count; depth++) {
        uint32_t function = write_function(filler, found, depth);
        vec_push(&profile->lines,
                 (struct line){function, found->frames[depth].line, found->frames[depth].column, NULL});
    }
    if (location->mapping != NO_MAPPING && function_at(found, 0)->file)
        profile->mappings.items[location->mapping].has_inline_frames = true;
}

// The profiler may have demangled the name, and with its parameters.
static bool names_frame(const struct filler *filler, const struct found *found, uint32_t depth, struct str name) {
    struct str mangled = string_of(found, function_at(found, depth)->name), rest = name;
    struct function_symbol symbol = {.names = &mangled, .name_count = 1};
    return is_name_of(name, &symbol) ||
           (str_trim_prefix(&rest, readable_name(filler, found, depth)) &&
            (!rest.size || rest.data[0] == '(' || rest.data[0] == '<')) ||
           (depth + 1 == found->count && binary_function_at(found->lookup->binary, found->link, &symbol) &&
            is_name_of(name, &symbol));
}

// A location that has only a name gains lines if the binary agrees with it. Where a profiler has given each inlined
// frame a location of its own at one address, each gains only its own line.
static void add_lines_to_name(struct filler *filler, struct location *location, struct found found) {
    const struct profile *profile = filler->profile;
    const struct function *own = &profile->functions.items[profile->lines.items[location->first_line].function];
    for (uint32_t depth = found.count; function_at(&found, 0)->file && depth--;) {
        if (!names_frame(filler, &found, depth, profile_string(profile, own->system_name)) &&
            !names_frame(filler, &found, depth, profile_string(profile, own->name)))
            continue;
        if (hash_map_get(&filler->shared_addresses, location->address) != HASH_MAP_ABSENT) {
            found.frames += depth;
            found.count = 1;
        }
        write_frames(filler, location, &found);
        return;
    }
}

static void find_shared_addresses(struct filler *filler) {
    const struct profile *profile = filler->profile;
    struct hash_map by_address = {0};
    vec_for (location, &profile->locations) {
        uint32_t function = location->line_count == 1 ? profile->lines.items[location->first_line].function : 0;
        if (location->line_count == 1 && hash_map_add(&by_address, location->address, function) != function)
            hash_map_add(&filler->shared_addresses, location->address, 0);
    }
    hash_map_deinit(&by_address);
}

static enum blank_reason fill_location(struct filler *filler, size_t index) {
    struct location *location = &filler->profile->locations.items[index];
    enum location_state state = location_state(filler->profile, location);
    bool force = filler->resolver->options->force;
    if (state == LOCATION_COMPLETE && !force)
        return REASON_NONE;
    struct found found = {0};
    enum blank_reason reason = find_agreed_frames(filler, index, &found);
    if (reason != REASON_NONE)
        return state == LOCATION_BLANK ? reason : REASON_NONE;
    if (state == LOCATION_BLANK || force)
        write_frames(filler, location, &found);
    else
        add_lines_to_name(filler, location, found);
    return REASON_NONE;
}

static void adopt_functions(struct filler *filler) {
    struct profile *profile = filler->profile;
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        struct function *function = &profile->functions.items[i];
        struct str mangled = profile_string(profile, function->system_name);
        if (wants_demangling(filler->resolver, profile, function))
            function->name =
                string_pool_borrow(&profile->strings, spellings_readable(&filler->resolver->spellings, mangled));
        claim_function(filler, function, i);
    }
}

// The flags of a mapping that has locations say what those have.
static void set_flags(struct profile *profile, const enum blank_reason *reasons) {
    vec_for (location, &profile->locations) {
        if (location->mapping == NO_MAPPING)
            continue;
        struct mapping *own = &profile->mappings.items[location->mapping];
        own->has_functions = own->has_filenames = own->has_line_numbers = false;
    }
    for (size_t i = 0; i < profile->locations.count; i++) {
        const struct location *location = &profile->locations.items[i];
        for (uint32_t j = 0; location->mapping != NO_MAPPING && reasons[i] == REASON_NONE && j < location->line_count;
             j++) {
            struct mapping *own = &profile->mappings.items[location->mapping];
            const struct line *line = &profile->lines.items[location->first_line + j];
            own->has_functions = true;
            own->has_filenames |= profile_string(profile, profile->functions.items[line->function].filename).size > 0;
            own->has_line_numbers |= line->line != 0;
            own->has_inline_frames |= j > 0;
        }
    }
    vec_for (location, &profile->locations)
        if (location->mapping != NO_MAPPING && !profile->mappings.items[location->mapping].has_functions)
            profile->mappings.items[location->mapping].has_inline_frames = false;
}

const enum blank_reason *resolver_fill(struct resolver *resolver, struct profile *profile,
                                       const struct placement *placement) {
    struct filler filler = {resolver, profile, placement,
                            memory_zeroed(resolver->lookups.count, sizeof *filler.written)};
    enum blank_reason *reasons = arena_alloc(&profile->arena, profile->locations.count, sizeof *reasons);
    vec_reserve(&profile->lines, 4 * profile->locations.count);
    adopt_functions(&filler);
    find_shared_addresses(&filler);
    for (size_t i = 0; i < profile->locations.count; i++)
        reasons[i] = fill_location(&filler, i);
    set_flags(profile, reasons);
    for (size_t i = 0; i < resolver->lookups.count; i++)
        free(filler.written[i]);
    free(filler.written);
    hash_map_deinit(&filler.function_by_strings);
    hash_map_deinit(&filler.shared_addresses);
    return reasons;
}
