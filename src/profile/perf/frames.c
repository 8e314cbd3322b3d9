#include "profile/perf/frames.h"

#include <inttypes.h>

// Until perf_frames_finish(), the mapping of a location is an index into `used`.
struct used_region {
    uint32_t index, number, pid;  // The pid is 0 unless the region is anonymous.
    struct region region;
    struct hash_map locations;
};

// A run of frames in one address space.
struct walk {
    struct address_space space, fallback;
    uint32_t pid;
    bool at_start;
    struct span range;  // Of the last frame, which the next is likely to share. Its value is a location's mapping.
};

void perf_frames_deinit(struct perf_frames *frames) {
    vec_for (used, &frames->used)
        hash_map_deinit(&used->locations);
    vec_deinit(&frames->used);
    hash_map_deinit(&frames->used_by_key);
    hash_map_deinit(&frames->unmapped_locations);
}

// After a fork each process fills anonymous memory in its own way, so each gets its own mapping for it.
static uint32_t use_region(struct perf_frames *frames, uint32_t number, uint32_t pid) {
    if (!number)
        return NO_MAPPING;
    struct region region = perf_machine_region(frames->machine, number);
    pid = region.kind == REGION_ANONYMOUS ? pid : 0;
    uint32_t index = hash_map_add(&frames->used_by_key, (uint64_t)pid << 32 | number, (uint32_t)frames->used.count);
    if (index == frames->used.count)
        vec_push(&frames->used, (struct used_region){index, number, pid, region});
    return index;
}

static uint32_t find_mapping(struct perf_frames *frames, struct walk *walk, uint64_t address) {
    if (address < walk->range.start || address >= walk->range.end) {
        walk->range = space_find(&frames->machine->spaces, walk->space, address);
        if (!walk->range.value && walk->at_start)
            walk->range = (struct span){.value = space_find(&frames->machine->spaces, walk->fallback, address).value};
        walk->range.value = use_region(frames, (uint32_t)walk->range.value, walk->pid);
    }
    return (uint32_t)walk->range.value;
}

// The first address of a run is where the code was interrupted, even below kernel frames: a page fault often strikes
// at a function's first byte. The others are return addresses, and are moved back into the call.
static void add_frame(struct perf_frames *frames, struct walk *walk, uint64_t address, struct buffer *out) {
    address -= address && !walk->at_start;
    uint32_t mapping = find_mapping(frames, walk, address);
    walk->at_start = false;
    struct profile *profile = frames->profile;
    struct hash_map *known =
        mapping == NO_MAPPING ? &frames->unmapped_locations : &frames->used.items[mapping].locations;
    uint32_t index = hash_map_add(known, address, (uint32_t)profile->locations.count);
    if (index == profile->locations.count)
        vec_push(&profile->locations, (struct location){.id = index + 1, .address = address, .mapping = mapping});
    buffer_append_uleb(out, index + 1);
}

// Hypervisors and guests have no mappings here. While the kernel is still in exec, the caller is the old program.
static struct walk begin_walk(struct perf_frames *frames, uint32_t pid, uint64_t context) {
    struct walk walk = {.pid = pid, .at_start = true};
    if (context == (uint64_t)PERF_CONTEXT_KERNEL)
        walk.space = frames->machine->kernel;
    if (context == (uint64_t)PERF_CONTEXT_USER) {
        const struct task *process = perf_machine_task(frames->machine, pid);
        walk.space = process->space;
        walk.fallback = process->space_before_exec;
    }
    return walk;
}

static bool is_context(uint64_t word) {
    return word == (uint64_t)PERF_CONTEXT_KERNEL || word == (uint64_t)PERF_CONTEXT_USER ||
           word == (uint64_t)PERF_CONTEXT_HV || word == (uint64_t)PERF_CONTEXT_GUEST ||
           word == (uint64_t)PERF_CONTEXT_GUEST_KERNEL || word == (uint64_t)PERF_CONTEXT_GUEST_USER;
}

void perf_frames_add_stack(struct perf_frames *frames, const struct perf_sample *sample, unsigned mode,
                           struct buffer *out) {
    uint64_t context = mode == PERF_RECORD_MISC_KERNEL ? (uint64_t)PERF_CONTEXT_KERNEL : (uint64_t)PERF_CONTEXT_GUEST;
    if (mode == PERF_RECORD_MISC_USER) {
        context = (uint64_t)PERF_CONTEXT_USER;
        perf_machine_task(frames->machine, sample->pid)->space_before_exec = (struct address_space){0};
    }
    size_t start = out->size;
    struct walk own = begin_walk(frames, sample->pid, context), walk = own;
    for (struct cursor chain = sample->callchain; cursor_left(&chain);) {
        uint64_t word = cursor_u64(&chain);
        if (word < (uint64_t)PERF_CONTEXT_MAX)
            add_frame(frames, &walk, word, out);
        else if (is_context(word))
            walk = begin_walk(frames, sample->pid, word);
        else
            break;  // Code without frame pointers led the kernel astray.
    }
    if (out->size == start)
        add_frame(frames, &own, sample->address, out);
}

static int compare_used(const void *left, const void *right) {
    const struct used_region *a = left, *b = right;
    int order = COMPARE(a->region.kind >= REGION_KERNEL, b->region.kind >= REGION_KERNEL);
    order = order ? order : COMPARE(a->number, b->number);
    return order ? order : COMPARE(a->pid, b->pid);
}

static struct mapping mapping_of(const struct perf_frames *frames, const struct used_region *used) {
    struct profile *profile = frames->profile;
    const struct region *region = &used->region;
    struct mapping mapping = {.start = region->start, .limit = region->limit, .offset = region->offset};
    struct str name = string_pool_get(&frames->machine->names, region->name);
    if (region->kind == REGION_ANONYMOUS) {
        mapping.filename = str_format(&profile->arena, "/tmp/perf-%" PRIu32 ".map", used->pid);
        mapping.offset = mapping.start;  // Such a map lists addresses.
    } else if (region->kind == REGION_KERNEL_FUNCTION) {
        mapping.filename = str_format(&profile->arena, "[%.*s]", STR_ARG(name));
        mapping.has_functions = true;
    } else {
        mapping.filename = profile_string(profile, string_pool_add(&profile->strings, name));
        mapping.build_id = str_to_hex(&profile->arena, perf_machine_build_id(frames->machine, region));
    }
    return mapping;
}

static void name_location(struct perf_frames *frames, struct location *location, uint32_t function) {
    location->first_line = (uint32_t)frames->profile->lines.count;
    location->line_count = 1;
    vec_push(&frames->profile->lines, (struct line){.function = function});
}

void perf_frames_finish(struct perf_frames *frames) {
    struct profile *profile = frames->profile;
    struct {
        uint32_t mapping, function;
    } *added = memory_zeroed(frames->used.count, sizeof *added);
    vec_sort(&frames->used, compare_used);
    vec_for (used, &frames->used) {
        added[used->index].mapping = profile_add_mapping(profile, mapping_of(frames, used));
        if (used->region.kind != REGION_KERNEL_FUNCTION)
            continue;
        uint32_t name = string_pool_add(&profile->strings, string_pool_get(&frames->machine->names, used->region.name));
        added[used->index].function =
            profile_add_function(profile, (struct function){.name = name, .system_name = name});
    }
    vec_for (location, &profile->locations) {
        uint32_t index = location->mapping;
        if (index == NO_MAPPING)
            continue;
        location->mapping = added[index].mapping;
        if (profile->mappings.items[location->mapping].has_functions)
            name_location(frames, location, added[index].function);
    }
    free(added);
}
