// What the addresses of a region could mean in a binary. Each profiler's convention is one of these readings.
#include "placement/site.h"

#define LOWEST_KERNEL_ADDRESS ((uint64_t)1 << 31)
#define POWERPC_PAGE_OFFSET ((uint64_t)0xc << 60)  // perf writes it as the offset there.

static struct reading everywhere(enum reading_kind kind, uint64_t delta) {
    return (struct reading){kind, delta, 0, UINT64_MAX};
}

static struct reading within(const struct mapping *mapping, enum reading_kind kind, uint64_t delta) {
    return (struct reading){kind, delta, mapping->start, mapping->limit - 1};
}

static bool read_alike(const struct site *site, const struct trial *a, const struct trial *b) {
    const struct identity *binary = binary_identity(a->binary);
    vec_for (location, &site_region(site)->locations) {
        uint64_t address = scene_address(site->scene, *location), of_a = 0, of_b = 0;
        bool is_placed = reading_apply(&a->reading, binary, address, &of_a);
        if (is_placed != reading_apply(&b->reading, binary, address, &of_b) || (is_placed && of_a != of_b))
            return false;
    }
    return true;
}

static uint32_t count_placed(const struct site *site, const struct trial *trial) {
    uint32_t placed = 0;
    uint64_t link;
    vec_for (location, &site_region(site)->locations)
        placed += trial_locate(trial, site->scene->profile, site->scene->placement, *location, &link);
    return placed;
}

void add_reading(const struct site *site, struct trial trial, struct reading reading, bool is_assumed) {
    struct region *region = site_region(site);
    trial.reading = reading;
    trial.is_assumed = is_assumed;
    trial.placed = count_placed(site, &trial);
    if (!trial.placed)
        return;
    for (size_t i = region->trials.count; i-- > site->first_trial;) {
        if (region->trials.items[i].placed == trial.placed && read_alike(site, &region->trials.items[i], &trial)) {
            region->trials.items[i].is_assumed &= is_assumed;
            return;
        }
    }
    vec_push(&region->trials, trial);
}

// Where perf says that the anchor symbol was: in the offset, or else at the start.
static uint64_t anchor_position(const struct mapping *kernel) {
    return kernel->offset >= LOWEST_KERNEL_ADDRESS && kernel->offset != POWERPC_PAGE_OFFSET ? kernel->offset
                                                                                            : kernel->start;
}

// KASLR moves a kernel by whole pages. A map of another boot is right about the kernel's own text, not its modules.
static void add_anchor(const struct site *site, struct trial trial, uint64_t anchor, uint64_t position) {
    const struct identity *binary = binary_identity(trial.binary);
    struct reading reading = everywhere(READING_ANCHOR, anchor - position);
    const struct segment *text = identity_code_at(binary, binary->kernel_stext);
    if (binary->format == FORMAT_SYMBOL_MAP && reading.delta && text) {
        reading.first = text->address - reading.delta;
        reading.last = reading.first + text->memory_size - 1;
    }
    if (anchor && reading.delta % SMALLEST_PAGE == 0)
        add_reading(site, trial, reading, !position);
}

static void propose_for_kernel(const struct site *site, struct trial trial) {
    const struct identity *binary = binary_identity(trial.binary);
    struct str name = site->mapping->filename;
    uint64_t position = anchor_position(site->mapping);
    bool is_text = str_ends_with(name, STR("]_text")), is_stext = str_ends_with(name, STR("]_stext"));
    trial.fit = position && (is_text || is_stext) ? FIT_PAGES : FIT_PARTLY;
    if (!is_text)
        add_anchor(site, trial, binary->kernel_stext, position);
    if (!is_stext)
        add_anchor(site, trial, binary->kernel_text, position);
    if (site_region(site)->trials.count == site->first_trial && position && binary->segment_count)
        add_anchor(site, trial, binary->segments[0].address, position);  // It was stripped of its anchors.
    if (!position || !site_is_ordinary(site))
        add_reading(site, trial, everywhere(READING_LINK, 0), binary->format != FORMAT_SYMBOL_MAP);
}

static bool is_of_same_boot(const struct scene *scene, const struct identity *map) {
    uint64_t position =
        scene->kernel == NO_MAPPING ? 0 : anchor_position(&scene->profile->mappings.items[scene->kernel]);
    return !position || position == map->kernel_text || position == map->kernel_stext;
}

static void propose_for_map(const struct site *site, struct trial trial) {
    const struct identity *map = binary_identity(trial.binary);
    trial.fit = FIT_PAGES;
    if (map->kind != KIND_KERNEL || is_of_same_boot(site->scene, map))
        add_reading(site, trial, everywhere(READING_LINK, 0), false);
}

static void propose_by_length(const struct site *site, struct trial trial) {
    reading_list readings = {0};
    layout_match_length(site, binary_identity(trial.binary), &readings);
    trial.fit = FIT_PAGES;
    vec_for (reading, &readings)
        if (binary_identity(trial.binary)->kind != KIND_FIXED || !reading->delta || !site->facts->has_range)
            add_reading(site, trial, *reading, false);
    vec_deinit(&readings);
}

// A debug-only file has no offsets to go by, and one that was mapped from inside a zip has others.
static void propose_without_offsets(const struct site *site, struct trial trial) {
    const struct identity *binary = binary_identity(trial.binary);
    const struct mapping *mapping = site->mapping;
    const struct segment *stated = identity_code_at(binary, site->facts->stated_address);
    if (site->facts->has_stated_address && stated && stated->memory_size == mapping->limit - mapping->start) {
        trial.fit = FIT_BYTES;
        add_reading(site, trial, within(mapping, READING_SEGMENT, stated->address - mapping->start), false);
        return;
    }
    if (binary->format == FORMAT_ELF && (trial.fit == FIT_NONE || str_contains(mapping->filename, STR("!/"))))
        propose_by_length(site, trial);
    if (!knows_file_offsets(binary) && binary->kind == KIND_FIXED) {
        trial.fit = FIT_PARTLY;
        add_reading(site, trial, within(mapping, READING_LINK, 0), false);
    }
}

static void propose_for_range(const struct site *site, struct trial trial) {
    const struct mapping *mapping = site->mapping;
    const struct identity *binary = binary_identity(trial.binary);
    trial.fit = layout_fit(site, binary);
    propose_without_offsets(site, trial);
    bool has_reading = site_region(site)->trials.count > site->first_trial;
    if (trial.fit == FIT_DATA || (has_reading && !knows_file_offsets(binary)))
        return;
    uint64_t offset = binary->kind == KIND_MODULE ? 0 : mapping->offset;
    bool is_doubtful = !knows_file_offsets(binary) || (binary->format == FORMAT_PE && offset) || has_reading;
    add_reading(site, trial, within(mapping, READING_RUN_TIME, offset - mapping->start), is_doubtful);
}

// The offset of a debug-only file's first code segment can be inferred. That of a later one cannot, so what looks
// like a link-time address in one segment may be a file offset in another.
static bool hides_offsets_of_code(const struct identity *binary) {
    size_t code_segments = 0;
    for (size_t i = 0; i < binary->segment_count; i++)
        code_segments += binary->segments[i].is_code;
    return !knows_file_offsets(binary) && binary->kind == KIND_MOVABLE && code_segments > 1;
}

// The profiler has rebased the addresses, or knew no mappings.
static void propose_without_range(const struct site *site, struct trial trial) {
    const struct mapping *mapping = site->mapping;
    bool is_assumed = site_is_ordinary(site) || hides_offsets_of_code(binary_identity(trial.binary));
    trial.fit = FIT_NONE;
    add_reading(site, trial, everywhere(READING_LINK, 0), is_assumed);
    add_reading(site, trial, everywhere(READING_FILE_OFFSET, 0), is_assumed);
    if (site->facts->has_range || mapping->limit <= mapping->start)
        return;
    if (mapping->offset)
        add_reading(site, trial, within(mapping, READING_RUN_TIME, mapping->offset), false);
    else
        propose_by_length(site, trial);
}

static void propose_for_orphans(const struct site *site, struct trial trial) {
    const struct identity *binary = binary_identity(trial.binary);
    uint64_t bias;
    trial.fit = FIT_PAGES;
    if (knows_file_offsets(binary) && layout_bias(site, binary, &bias))
        add_reading(site, trial, everywhere(READING_NEIGHBOUR, -bias), false);
}

void propose_readings(const struct site *site, struct trial candidate) {
    const struct identity *binary = binary_identity(candidate.binary);
    if (site_region(site)->is_adopted) {
        propose_for_orphans(site, candidate);
    } else if (binary->kind == KIND_KERNEL && site->facts->kind != MAPPING_MODULE) {
        propose_for_kernel(site, candidate);
    } else if (binary->format == FORMAT_SYMBOL_MAP) {
        propose_for_map(site, candidate);
    } else if (binary->kind != KIND_KERNEL) {
        if (site->facts->has_range)
            propose_for_range(site, candidate);
        if (!site->facts->has_range || site->facts->outside)
            propose_without_range(site, candidate);
    }
}
