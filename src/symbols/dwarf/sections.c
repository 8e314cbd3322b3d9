#include "symbols/dwarf/sections.h"

#include <stdio.h>
#include <sys/mman.h>

#include "base/limits.h"
#include "base/workers.h"

enum { HIGHEST_RATIO = 1032 };  // Deflate cannot exceed it, and real DWARF stays under 100.

enum { WORTH_A_THREAD = 4 << 20 };

static const char *const section_names[DEBUG_SECTION_COUNT] = {
    ".debug_info", ".debug_abbrev", ".debug_str",      ".debug_str_offsets", ".debug_line",     ".debug_line_str",
    ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_aranges",     ".debug_cu_index",
};

struct copy {
    const struct section *section;
    char *bytes;
    bool failed;
    struct error err;
};

// A .dwo file has one .debug_info.dwo for each type unit too. The one with the code is the largest.
static const struct section *find_section(const struct object *object, enum debug_section which, bool is_split) {
    char name[32];
    snprintf(name, sizeof name, "%s%s", section_names[which], is_split && which != DEBUG_CU_INDEX ? ".dwo" : "");
    const struct section *found = NULL;
    vec_for (section, &object->sections)
        if (section->bytes.size && str_equal(section->name, str_from(name)) && (!found || section->size > found->size))
            found = section;
    return found;
}

// Huge pages save most of the page faults, and make each fork cheap.
static char *allocate(size_t size, struct str *mapping) {
    size_t padded = size < HUGE_PAGE / 4 ? size + 1 : size + 2 * (size_t)HUGE_PAGE;
    char *memory = mmap(NULL, padded, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    *mapping = (struct str){memory, padded};
    if (padded < HUGE_PAGE)
        return memory;
    madvise(memory, padded, MADV_HUGEPAGE);
    return memory + -(uintptr_t)memory % HUGE_PAGE;
}

static void fill_copy(void *copies, size_t index) {
    struct copy *copy = (struct copy *)copies + index;
    const struct section *section = copy->section;
    if (section->compression == COMPRESSION_NONE)
        memcpy(copy->bytes, section->bytes.data, section->bytes.size);
    else
        copy->failed =
            !decompress_exactly(section->compression, section->bytes, copy->bytes, section->size, &copy->err);
}

static int compare_largest_first(const void *a, const void *b) {
    return COMPARE(((const struct copy *)b)->section->size, ((const struct copy *)a)->section->size);
}

static bool start_inflation(struct debug_sections *sections, struct copy copy) {
    const struct section *section = copy.section;
    if (section->size >= WORTH_A_THREAD && workers_count() > 1)
        sections->inflation = inflation_start(section->compression, section->bytes, copy.bytes, section->size);
    return sections->inflation;
}

static bool load(struct debug_sections *sections, struct object *object, bool is_split, bool may_go_on,
                 struct error *err) {
    *sections = (struct debug_sections){0};
    bool relocates = object->identity.kind == KIND_MODULE && object->reader->relocate;
    struct copy copies[DEBUG_SECTION_COUNT];
    size_t count = 0;
    for (enum debug_section which = 0; which < DEBUG_SECTION_COUNT; which++) {
        const struct section *section = find_section(object, which, is_split);
        if (section && section->compression == COMPRESSION_NONE && !relocates) {
            sections->bytes[which] = section->bytes;
        } else if (section) {
            if (section->size > LIMIT_SECTION_BYTES || section->size / HIGHEST_RATIO > section->bytes.size)
                return error_set(err, "%s claims a size that is past the limit", section_names[which]);
            char *bytes = allocate(section->size, &sections->copies[which]);
            if (!bytes)
                return error_set(err, "%s does not fit in memory", section_names[which]);
            sections->bytes[which] = (struct str){bytes, section->size};
            copies[count] = (struct copy){.section = section, .bytes = bytes};
            count += !(which == DEBUG_INFO && may_go_on && !relocates && start_inflation(sections, copies[count]));
        }
    }
    qsort(copies, count, sizeof *copies, compare_largest_first);
    workers_allow_time(object->bytes.size);
    if (sections->inflation && workers_count() == 2)  // A third thread would only hold up the longest.
        for (size_t i = 0; i < count; i++)
            fill_copy(copies, i);
    else
        threads_run(count, fill_copy, copies);
    for (struct copy *copy = copies; copy < copies + count; copy++) {
        if (copy->failed || (relocates && !object->reader->relocate(object, copy->section, copy->bytes, &copy->err)))
            return error_set(err, "%.*s: %s", STR_ARG(copy->section->name), copy->err.text);
    }
    return true;
}

bool debug_sections_init(struct debug_sections *sections, struct object *object, bool is_split, struct error *err) {
    return load(sections, object, is_split, false, err);
}

bool debug_sections_begin(struct debug_sections *sections, struct object *object, struct error *err) {
    bool is_loaded = load(sections, object, false, true, err);
    if (sections->inflation)
        inflation_await(sections->inflation, 1);  // Workers may be forked after that.
    return is_loaded;
}

bool debug_sections_finish(struct debug_sections *sections, struct error *err) {
    struct inflation *inflation = sections->inflation;
    sections->inflation = NULL;
    return !inflation || inflation_finish(inflation, err) || error_prefix(err, ".debug_info");
}

void debug_sections_deinit(struct debug_sections *sections) {
    struct error ignored;
    debug_sections_finish(sections, &ignored);
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
        if (sections->copies[i].size)
            munmap((void *)sections->copies[i].data, sections->copies[i].size);
    *sections = (struct debug_sections){0};
}
