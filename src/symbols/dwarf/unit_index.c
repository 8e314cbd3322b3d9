#include "symbols/dwarf/unit_index.h"

#include "base/workers.h"
#include "symbols/dwarf/ranges.h"

enum { UNITS_PER_JOB = 64, MOST_FAILED_JOBS = 2 };

// Added to the value of a unit that .debug_aranges omits, so that it never takes an address from a listed one.
#define OMITTED ((uint64_t)1 << 63)

struct indexing {
    struct unit_index *index;
    struct dwarf_file *file;
    VEC(uint64_t) omitted;
    span_list found;
    size_t damaged_units;
};

static void append_spans(struct buffer *result, span_list *spans) {
    buffer_append(result, spans->items, spans->count * sizeof *spans->items);
    vec_deinit(spans);
}

// An empty span stands for each unit, so that one whose code was all discarded still counts as listed.
static void list_aranges(const struct handle *handle, const struct object *object, span_list *units, span_list *out) {
    Dwarf_Arange *ranges = NULL;
    Dwarf_Signed count = 0;
    Dwarf_Error cause = NULL;
    int result = dwarf_get_aranges(handle->debug, &ranges, &count, &cause);
    if (result == DW_DLV_ERROR)
        dwarf_dealloc_error(handle->debug, cause);
    if (result != DW_DLV_OK)
        return;
    for (Dwarf_Signed i = 0; i < count; i++) {
        Dwarf_Addr start = 0;
        Dwarf_Unsigned length = 0;
        Dwarf_Off unit = 0;
        if (dwarf_get_arange_info_b(ranges[i], NULL, NULL, &start, &length, NULL, &cause) == DW_DLV_OK &&
            dwarf_get_arange_cu_header_offset(ranges[i], &unit, &cause) == DW_DLV_OK && length) {
            if (!units->count || vec_last(units)->value != unit)
                vec_push(units, (struct span){.value = unit});
            if (!is_discarded(object, start))
                vec_push(out, (struct span){start, start + length, unit});
        }
        dwarf_dealloc(handle->debug, ranges[i], DW_DLA_ARANGE);
    }
    dwarf_dealloc(handle->debug, ranges, DW_DLA_LIST);
}

// If the section is damaged it lists nothing, and so all units are asked.
static void read_listed(void *context, size_t job, struct buffer *result) {
    (void)job;
    const struct dwarf_file *file = ((struct indexing *)context)->file;
    const struct str *sections = file->sections.bytes;
    struct handle_input input = {.big_endian = file->object->big_endian,
                                 .address_size = file->object->address_size,
                                 .sections = {{".debug_info", sections[DEBUG_INFO]},
                                              {".debug_abbrev", sections[DEBUG_ABBREV]},
                                              {".debug_aranges", sections[DEBUG_ARANGES]}}};
    struct handle handle;
    struct error ignored;
    span_list units = {0}, ranges = {0};
    if (handle_open(&handle, &input, &ignored))
        list_aranges(&handle, file->object, &units, &ranges);
    handle_close(&handle);
    span_list_flatten(&ranges);
    append_spans(result, &units);
    append_spans(result, &ranges);
}

static uint64_t size_of_listed(void *context, size_t job) {
    (void)job;
    return ((struct indexing *)context)->file->sections.bytes[DEBUG_ARANGES].size;
}

// An empty span stands for a unit that is damaged.
static void read_omitted(void *context, size_t job, struct buffer *result) {
    struct indexing *indexing = context;
    span_list ranges = {0};
    for (size_t i = job * UNITS_PER_JOB; i < (job + 1) * UNITS_PER_JOB && i < indexing->omitted.count; i++) {
        struct unit *unit = unit_open(indexing->file, indexing->omitted.items[i]);
        size_t first = ranges.count;
        if (!unit->failed)
            entry_read_ranges(unit, unit->root, &ranges);
        if (unit->failed) {
            ranges.count = first;
            vec_push(&ranges, (struct span){0});
        }
        for (; first < ranges.count; first++)
            ranges.items[first].value = OMITTED | unit->offset;
        unit_close(unit);
    }
    append_spans(result, &ranges);
}

static uint64_t size_of_omitted(void *context, size_t job) {
    (void)job;
    const struct str *sections = ((struct indexing *)context)->file->sections.bytes;
    return sections[DEBUG_RANGES].size + sections[DEBUG_RNGLISTS].size;
}

static void collect_spans(void *context, size_t job, enum job_status status, struct str result) {
    (void)job;
    struct indexing *indexing = context;
    indexing->damaged_units += status != JOB_DONE && indexing->index->has_omitted;
    for (struct span span; result.size >= sizeof span; result = str_drop(result, sizeof span)) {
        memcpy(&span, result.data, sizeof span);
        if (span.start < span.end)
            vec_push(&indexing->found, span);
        else if (span.value & OMITTED)
            indexing->damaged_units++;
        else
            hash_map_add(&indexing->index->listed_units, span.value, 0);
    }
}

static void add_units(struct indexing *indexing, struct job_batch batch) {
    struct unit_index *index = indexing->index;
    batch.context = indexing;
    batch.collect = collect_spans;
    batch.failure_limit = MOST_FAILED_JOBS;
    struct error ignored;
    if (!workers_run(&batch, &ignored)) {
        indexing->found.count = 0;
        indexing->damaged_units++;
    }
    vec_for (span, &indexing->found)
        vec_push(&index->owners, *span);
    vec_deinit(&indexing->found);
    span_list_flatten(&index->owners);
    vec_for (owner, &index->owners)
        owner->value &= ~OMITTED;
}

static bool covers(struct spans owners, struct spans wanted) {
    for (size_t i = 0; i < wanted.count; i++) {
        const struct span *owner = spans_find(owners, wanted.items[i].start);
        if (!owner || owner->end < wanted.items[i].end)
            return false;
    }
    return true;
}

static void list_omitted(struct indexing *indexing) {
    struct dwarf_file *file = indexing->file;
    dwarf_file_list_units(file);
    uint64_t readable = 0;
    vec_for (unit, &file->units) {
        readable += unit->end - unit->start;
        if ((unit->value == DW_UT_compile || unit->value == DW_UT_skeleton) &&
            hash_map_get(&indexing->index->listed_units, unit->start) == HASH_MAP_ABSENT)
            vec_push(&indexing->omitted, unit->start);
    }
    // PE pads its sections.
    indexing->damaged_units += build_id_key(file->sections.bytes[DEBUG_INFO]).size > readable;
}

void unit_index_list(struct unit_index *index, struct dwarf_file *file) {
    if (file->sections.bytes[DEBUG_ARANGES].size)
        add_units(&(struct indexing){.index = index, .file = file},
                  (struct job_batch){.count = 1, .run = read_listed, .size = size_of_listed});
}

void unit_index_cover(struct unit_index *index, struct dwarf_file *file, struct spans wanted,
                      struct frame_table *notes) {
    struct indexing indexing = {.index = index, .file = file};
    if (index->has_omitted || covers(spans_of(&index->owners), wanted))
        return;
    index->has_omitted = true;
    list_omitted(&indexing);
    size_t jobs = (indexing.omitted.count + UNITS_PER_JOB - 1) / UNITS_PER_JOB;
    add_units(&indexing, (struct job_batch){.count = jobs, .run = read_omitted, .size = size_of_omitted});
    vec_deinit(&indexing.omitted);
    if (indexing.damaged_units)
        frame_table_note(notes, "some of its DWARF units are damaged");
}

void unit_index_deinit(struct unit_index *index) {
    vec_deinit(&index->owners);
    hash_map_deinit(&index->listed_units);
}
