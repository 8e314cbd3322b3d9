// Writes what placement has found back into the mappings, so that pprof arrives at the same link-time addresses.
#include "placement/placement.h"

enum repair {
    REPAIR_RENAMED,
    REPAIR_LINK,
    REPAIR_FILE_OFFSET,
    REPAIR_SEGMENT,
    REPAIR_SLIDE,
    REPAIR_NEIGHBOUR,
    REPAIRS
};

static const struct {
    const char *name, *effect;
} repairs[REPAIRS] = {
    {"real-name", "named the mapping after the file that ran"},
    {"link-addresses", "wrote a range for addresses that are link-time addresses"},
    {"file-offsets", "wrote a range for addresses that are file offsets"},
    {"code-segment", "wrote the range and offset of the code segment"},
    {"lost-slide", "wrote the load address that the call sites give"},
    {"unmapped-code", "gave a mapping to code that a neighbouring mapping explains"},
};

struct repairer {
    struct placement *placement;
    struct profile *profile;
    uint32_t *members;  // How many locations each of the original mappings has.
    struct string_pool files[REPAIRS];
    bool is_done[REPAIRS];
};

static void note(struct repairer *r, struct region *region, enum repair repair, struct str filename) {
    region->repair = repairs[repair].name;
    r->is_done[repair] = true;
    string_pool_borrow(&r->files[repair], path_base_name(filename));
}

static bool has_false_name(const struct repairer *r, const struct region *region) {
    const struct trial *trial = &region->trials.items[0];
    if (region->mapping == NO_MAPPING)
        return true;
    const struct mapping_facts *facts = &r->placement->normalized.mappings[region->mapping];
    bool is_started_program = facts->is_first_loader && binary_identity(trial->binary)->is_program;
    return facts->has_loader_name || is_started_program || trial->match == MATCH_LAYOUT ||
           !r->profile->mappings.items[region->mapping].filename.size;
}

// The mapping that the region's locations should have, but for its range.
static struct mapping model_for(struct repairer *r, struct region *region) {
    struct mapping model =
        region->mapping == NO_MAPPING ? (struct mapping){0} : r->profile->mappings.items[region->mapping];
    const struct binary *binary = region->trials.items[0].binary;
    struct str name = binary->image->name;
    if (!binary_identity(binary)->has_code)
        str_trim_suffix(&name, STR(".debug"));
    if (has_false_name(r, region) && !str_equal(path_base_name(model.filename), name)) {
        model.filename = str_copy(&r->profile->arena, name);
        note(r, region, REPAIR_RENAMED, name);
    }
    return model;
}

// pprof finds a kernel by its anchor, and any other binary through the segment that the offset lies in.
static struct mapping mapping_of_segment(struct mapping model, const struct identity *binary,
                                         const struct segment *code, uint64_t bias) {
    model.start = code->address + bias;
    model.limit = model.start + code->memory_size;
    model.offset = segment_in_file(binary, (size_t)(code - binary->segments)).start;
    if (binary->kind == KIND_KERNEL && identity_code_at(binary, binary->kernel_stext) == code) {
        model.start = model.offset = binary->kernel_stext + bias;
        model.filename = STR("[kernel.kallsyms]_stext");
    }
    if (binary->format == FORMAT_PE) {  // It is mapped whole.
        model.start -= model.offset;
        model.offset = 0;
    }
    return model;
}

// Gives the locations in one code segment a mapping of their own: their old one, if no others are left in it.
static void move_to_segment(struct repairer *r, struct region *region, struct mapping model,
                            const struct segment *code) {
    const struct trial *trial = &region->trials.items[0];
    VEC(uint32_t) moved = {0};
    uint64_t link, bias = 0;
    bool share_a_mapping = true;
    uint32_t old = NO_MAPPING;
    vec_for (index, &region->locations) {
        if (!trial_locate(trial, r->profile, r->placement, *index, &link) || link - code->address >= code->memory_size)
            continue;
        bias = r->placement->normalized.addresses[*index] - link;
        share_a_mapping &= !moved.count || old == r->profile->locations.items[*index].mapping;
        old = r->profile->locations.items[*index].mapping;
        vec_push(&moved, *index);
    }
    if (!moved.count)
        return;
    struct mapping mapping = mapping_of_segment(model, binary_identity(trial->binary), code, bias);
    uint32_t target = old;
    if (share_a_mapping && old < r->placement->normalized.mapping_count && r->members[old] == moved.count) {
        mapping.id = r->profile->mappings.items[old].id;
        mapping.unknown = r->profile->mappings.items[old].unknown;
        r->profile->mappings.items[old] = mapping;
    } else {
        mapping.unknown = NULL;
        target = profile_add_mapping(r->profile, mapping);
        bool replaces_program = region->mapping == NO_MAPPING || region->mapping == r->profile->main_mapping;
        if (replaces_program && binary_identity(trial->binary)->is_program)
            r->profile->main_mapping = target;
    }
    vec_for (index, &moved)
        r->profile->locations.items[*index].mapping = target;
    vec_deinit(&moved);
}

// pprof takes one bias for a mapping, from the segment of its first address, and wants all addresses in its range.
static bool is_read_alike_by_pprof(const struct repairer *r, const struct region *region) {
    const struct trial *trial = &region->trials.items[0];
    const struct identity *binary = binary_identity(trial->binary);
    if (region->mapping == NO_MAPPING || region->is_adopted)
        return false;
    const struct mapping *mapping = &r->profile->mappings.items[region->mapping];
    bool has_range = r->placement->normalized.mappings[region->mapping].has_range;
    if (has_range && (trial->reading.kind == READING_ANCHOR || binary->kind == KIND_MODULE ||
                      (!knows_file_offsets(binary) && trial->reading.first)))
        return true;
    struct reading plain = {READING_RUN_TIME, mapping->offset - mapping->start, mapping->start, mapping->limit - 1};
    uint64_t link, of_pprof, bias = 0;
    bool has_bias = false;
    vec_for (index, &region->locations) {
        uint64_t address = r->placement->normalized.addresses[*index];
        if (!trial_locate(trial, r->profile, r->placement, *index, &link))
            continue;
        if (!reading_apply(&plain, binary, address, &of_pprof) || of_pprof != link ||
            (has_bias && address - link != bias))
            return false;
        bias = address - link;
        has_bias = true;
    }
    const struct segment *first = identity_code_at(binary, mapping->start - bias);
    return has_range || (first && mapping->limit == first->memory_size);
}

static bool winners_agree(const struct region *region) {
    const struct trial *first = &region->trials.items[0];
    for (const struct trial *other = first + 1; other < first + region->chosen; other++)
        if (other->reading.kind != first->reading.kind || other->reading.delta != first->reading.delta)
            return false;
    return true;
}

static void repair_region(struct repairer *r, struct region *region) {
    static const enum repair by_reading[] = {
        [READING_RUN_TIME] = REPAIR_SEGMENT,        [READING_LINK] = REPAIR_LINK,
        [READING_FILE_OFFSET] = REPAIR_FILE_OFFSET, [READING_SEGMENT] = REPAIR_SEGMENT,
        [READING_ANCHOR] = REPAIR_SEGMENT,          [READING_SLIDE] = REPAIR_SLIDE,
        [READING_NEIGHBOUR] = REPAIR_NEIGHBOUR};
    const struct trial *trial = &region->trials.items[0];
    const struct identity *binary = binary_identity(trial->binary);
    if (binary->format == FORMAT_SYMBOL_MAP || !winners_agree(region))
        return;
    struct mapping model = model_for(r, region);
    if (is_read_alike_by_pprof(r, region)) {
        r->profile->mappings.items[region->mapping] = model;
        return;
    }
    note(r, region, by_reading[trial->reading.kind], model.filename);
    for (size_t i = 0; i < binary->segment_count; i++)
        if (binary->segments[i].is_code)
            move_to_segment(r, region, model, &binary->segments[i]);
}

// The program's other segments bear the name of ld.so too.
static void rename_rest_of_program(struct repairer *r) {
    const struct normalized *normalized = &r->placement->normalized;
    struct mapping *mappings = r->profile->mappings.items;
    struct str name = {0};
    for (size_t i = 0; i < normalized->mapping_count; i++)
        if (normalized->mappings[i].is_first_loader &&
            !str_starts_with(normalized->mappings[i].recorded.filename, mappings[i].filename))
            name = mappings[i].filename;
    for (size_t i = 0; name.size && i < normalized->mapping_count; i++)
        if (normalized->mappings[i].is_first_loader)
            mappings[i].filename = name;
}

void placement_repair(struct placement *placement, struct profile *profile) {
    struct repairer r = {placement, profile, memory_zeroed(profile->mappings.count, sizeof *r.members)};
    vec_for (location, &profile->locations)
        if (location->mapping != NO_MAPPING)
            r.members[location->mapping]++;
    vec_for (region, &placement->regions)
        if (region->chosen && region->locations.count)
            repair_region(&r, region);
    rename_rest_of_program(&r);
    for (enum repair repair = 0; repair < REPAIRS; repair++) {
        if (r.is_done[repair])
            comment_on_repair(profile, repairs[repair].name, repairs[repair].effect, &r.files[repair]);
        string_pool_deinit(&r.files[repair]);
    }
    free(r.members);
}
