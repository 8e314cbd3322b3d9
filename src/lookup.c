#include "lookup.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/text.h"
#include "profile/memory_map.h"
#include "profile/read.h"
#include "report/words.h"

struct address_lookup {
    const struct lookup_target *target;
    const struct symbolize_options *options;
    struct resolve_options resolve;
    struct search *search;
    struct resolver *resolver;
    struct buffer maps;
    int64_t maps_written_at;
    struct binary *binary;
    struct reading reading;
};

static struct reading reading_for(const struct lookup_target *target, const struct identity *binary) {
    struct reading reading = {target->has_file_offsets ? READING_FILE_OFFSET : READING_LINK, 0, 0, UINT64_MAX};
    if (!target->has_load_address || !binary->segment_count)
        return reading;
    uint64_t start_of_file = binary->segments[0].address - segment_in_file(binary, 0).start;
    reading.delta = (binary->kernel_text ? binary->kernel_text : start_of_file) - target->load_address;
    return reading;
}

static bool find_binary(struct address_lookup *lookup, struct error *err) {
    const char *name = lookup->target->binary;
    const struct findings *found = search_given(lookup->search, str_from(name));
    struct arena arena = {0};
    struct wanted wanted = {0};
    if (!found->leads.count && !found->damaged.count && str_from_hex(&arena, str_from(name), &wanted.build_id) &&
        wanted.build_id.size)
        found = search_by_id(lookup->search, &wanted, false);
    arena_deinit(&arena);
    if (!found->leads.count && found->damaged.count)
        return error_set(err, "%s", found->damaged.items[0].data);
    if (!found->leads.count)
        return error_set(err, "%s: no such file or build ID, or no binary that can run", name);
    if (found->leads.count > 1)
        return error_set(err,
                         "%s: it stands for %zu builds. For one slice of a universal file, give its UUID, and "
                         "the file with --binary-path",
                         name, found->leads.count);
    lookup->binary = found->leads.items[0].binary;
    lookup->reading = reading_for(lookup->target, binary_identity(lookup->binary));
    return !lookup->target->has_file_offsets || knows_file_offsets(binary_identity(lookup->binary)) ||
           error_set(err, "%s: a debug-only file has lost its offsets; give the file that ran", name);
}

static bool read_maps(struct address_lookup *lookup, struct error *err) {
    const char *path = lookup->target->maps;
    if (!file_read(path, LIMIT_PROFILE_BYTES, &lookup->maps, err))
        return false;
    if (!profile_unwrap(&lookup->maps, err))
        return error_prefix(err, "%s", path);
    lookup->maps_written_at = file_modified_at(path);
    struct profile profile = {0};
    memory_map_read(buffer_view(&lookup->maps), &profile);
    bool has_mappings = profile.mappings.count > 0;
    profile_deinit(&profile);
    return has_mappings || error_set(err, "%s: no line of it is a mapping as /proc/PID/maps has them", path);
}

struct address_lookup *address_lookup_open(const struct lookup_target *target, const struct symbolize_options *options,
                                           struct error *err) {
    struct address_lookup *lookup = memory_zeroed(1, sizeof *lookup);
    *lookup = (struct address_lookup){target, options, options->resolve, search_open(&options->search)};
    lookup->resolve.keeps_binaries_ready = true;
    lookup->resolver = resolver_open(&lookup->resolve);
    if (target->maps ? read_maps(lookup, err) : find_binary(lookup, err))
        return lookup;
    address_lookup_close(lookup);
    return NULL;
}

void address_lookup_close(struct address_lookup *lookup) {
    resolver_close(lookup->resolver);
    search_close(lookup->search);
    buffer_deinit(&lookup->maps);
    free(lookup);
}

// Each address is a leaf of weight 1.
static void make_profile(const struct address_lookup *lookup, const uint64_t *addresses, size_t count,
                         struct profile *profile) {
    *profile = (struct profile){.format = "addresses", .written_at = lookup->maps_written_at};
    profile->uses = arena_alloc(&profile->arena, count, sizeof *profile->uses);
    for (size_t i = 0; i < count; i++) {
        vec_push(&profile->locations, (struct location){.id = i + 1, .address = addresses[i], .mapping = NO_MAPPING});
        profile->uses[i] = (struct location_use){.weight = 1, .is_used = true};
    }
    memory_map_read(buffer_view(&lookup->maps), profile);
    memory_map_assign_locations(profile);
}

static void print_location(const struct profile *profile, const struct location *location, enum blank_reason reason,
                           struct buffer *out) {
    if (reason != REASON_NONE)
        buffer_format(out, "0x%" PRIx64 "\t??\t%s\n", location->address,
                      words_for_reason(reason, &(struct outcome){0}).name);
    for (uint32_t i = 0; i < location->line_count; i++) {
        const struct line *line = &profile->lines.items[location->first_line + i];
        const struct function *function = &profile->functions.items[line->function];
        buffer_format(out, "0x%" PRIx64 "\t", location->address);
        text_append_printable(out, profile_string(profile, function->name));
        buffer_append_byte(out, '\t');
        text_append_printable(out, function->filename ? profile_string(profile, function->filename) : STR("??"));
        buffer_format(out, ":%" PRId64 ":%" PRId64 "%s\n", line->line, line->column,
                      i + 1 < location->line_count ? "\tinlined" : "");
    }
}

bool address_lookup_run(struct address_lookup *lookup, const uint64_t *addresses, size_t count, struct report *report,
                        struct buffer *out, struct error *err) {
    struct profile profile;
    struct placement placement = {0};
    make_profile(lookup, addresses, count, &profile);
    normalized_init(&placement.normalized, &profile);
    if (lookup->binary) {
        place_as_told(&profile, lookup->binary, lookup->reading, &placement);
    } else {
        normalize(&profile, &placement.normalized);
        place(&profile, path_directory(str_from(lookup->target->maps)), lookup->search, &lookup->options->placement,
              &placement);
    }
    struct resolver *resolver = lookup->resolver;
    resolver_want(resolver, &profile, &placement);
    resolver_look_up(resolver);
    bool is_sound = !search_discard_damaged(lookup->search) ||
                    error_set(err, "%s", vec_last(search_warnings(lookup->search))->data);
    const enum blank_reason *reasons = resolver_fill(resolver, &profile, &placement);
    for (size_t i = 0; is_sound && i < count; i++)
        print_location(&profile, &profile.locations.items[i], reasons[i], out);
    if (!report->profiles.count) {
        report_begin_profile(report, STR("addresses"), STR(""));
        vec_for (warning, search_warnings(lookup->search))
            report_add_warning(report, *warning);
    }
    report_add_profile(report, &profile, &placement, resolver, reasons);
    placement_deinit(&placement);
    profile_deinit(&profile);
    resolver_start_over(resolver);
    return is_sound;
}
