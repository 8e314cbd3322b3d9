#include "symbols/dwarf/handle.h"

#ifdef DW_LIBDWARF_VERSION_MAJOR
#define NEW_LIBDWARF 1
typedef Dwarf_Unsigned section_index;
typedef Dwarf_Small byte_order;
typedef Dwarf_Obj_Access_Section_a section_record;
typedef Dwarf_Obj_Access_Methods_a access_methods;
typedef Dwarf_Obj_Access_Interface_a access_interface;
#define SECTION_RECORD(section) \
    { .as_name = (section)->name, .as_size = (section)->bytes.size }
#define BYTE_ORDER_OF(big_endian) ((big_endian) ? DW_END_big : DW_END_little)
#else
#define NEW_LIBDWARF 0
typedef Dwarf_Half section_index;
typedef Dwarf_Endianness byte_order;
typedef Dwarf_Obj_Access_Section section_record;
typedef Dwarf_Obj_Access_Methods access_methods;
typedef Dwarf_Obj_Access_Interface access_interface;
#define SECTION_RECORD(section) \
    { .name = (section)->name, .size = (section)->bytes.size }
#define BYTE_ORDER_OF(big_endian) ((big_endian) ? DW_OBJECT_MSB : DW_OBJECT_LSB)
#endif

struct handle_state {
    access_interface interface;
    bool big_endian;
    uint8_t address_size;
    size_t count;
    struct named_bytes sections[HANDLE_MOST_SECTIONS + 1];  // libdwarf takes index 0 to mean "absent".
};

// libdwarf dictates these signatures.
// NOLINTBEGIN(readability-non-const-parameter)
static int get_section(void *state, section_index index, section_record *out, int *error) {
    (void)error;
    *out = (section_record)SECTION_RECORD(&((struct handle_state *)state)->sections[index]);
    return DW_DLV_OK;
}

static int load_section(void *state, section_index index, Dwarf_Small **out, int *error) {
    (void)error;
    *out = (Dwarf_Small *)((struct handle_state *)state)->sections[index].bytes.data;
    return DW_DLV_OK;
}
// NOLINTEND(readability-non-const-parameter)

static byte_order get_byte_order(void *state) {
    return BYTE_ORDER_OF(((struct handle_state *)state)->big_endian);
}

// Each unit states its own. With 8 here, libdwarf would take a small unit as too short for a header.
static Dwarf_Small get_offset_size(void *state) {
    (void)state;
    return 4;
}

static Dwarf_Small get_address_size(void *state) {
    return ((struct handle_state *)state)->address_size;
}

static Dwarf_Unsigned get_section_count(void *state) {
    return ((struct handle_state *)state)->count;
}

#if NEW_LIBDWARF
// Only a bound for libdwarf's sanity checks.
static Dwarf_Unsigned get_file_size(void *context) {
    const struct handle_state *state = context;
    Dwarf_Unsigned size = 4096;
    for (size_t i = 0; i < state->count; i++)
        size += state->sections[i].bytes.size;
    return size;
}
#endif

static const access_methods methods = {
    get_section,       get_byte_order, get_offset_size, get_address_size,
#if NEW_LIBDWARF
    get_file_size,
#endif
    get_section_count, load_section,
};

static void configure_library(void) {
    dwarf_set_de_alloc_flag(0);  // Tracking each allocation in a tree would double the time of a walk.
#if NEW_LIBDWARF && (DW_LIBDWARF_VERSION_MAJOR > 0 || DW_LIBDWARF_VERSION_MINOR >= 12)
    dwarf_library_allow_dup_attr(1);  // abbreviations.c gives all that it skips one name.
#endif
}

bool handle_open(struct handle *handle, const struct handle_input *input, struct error *err) {
    configure_library();
    struct handle_state *state = memory_zeroed(1, sizeof *state);
    *state = (struct handle_state){{state, &methods}, input->big_endian, input->address_size, 1, {{.name = ""}}};
    for (size_t i = 0; i < HANDLE_MOST_SECTIONS; i++)
        if (input->sections[i].bytes.size)
            state->sections[state->count++] = input->sections[i];
    *handle = (struct handle){.state = state};
    Dwarf_Error cause = NULL;
    int result = dwarf_object_init_b(&state->interface, NULL, NULL, DW_GROUPNUMBER_ANY, &handle->debug, &cause);
    if (result == DW_DLV_OK)
        return true;
    handle->debug = NULL;
    handle_explain(handle, result, cause, err);
    handle_close(handle);
    return false;
}

void handle_close(struct handle *handle) {
    if (handle->debug) {
#if NEW_LIBDWARF
        dwarf_object_finish(handle->debug);
#else
        Dwarf_Error ignored = NULL;
        dwarf_object_finish(handle->debug, &ignored);
#endif
    }
    free(handle->state);
    *handle = (struct handle){0};
}

bool handle_explain(const struct handle *handle, int result, Dwarf_Error cause, struct error *err) {
    if (result != DW_DLV_ERROR)
        return error_set(err, "something that it refers to is missing");
    error_set(err, "%.200s", dwarf_errmsg(cause));
    dwarf_dealloc_error(handle->debug, cause);
    return false;
}

void handle_release_ranges(const struct handle *handle, Dwarf_Ranges *ranges, Dwarf_Signed count) {
#if NEW_LIBDWARF
    dwarf_dealloc_ranges(handle->debug, ranges, count);
#else
    dwarf_ranges_dealloc(handle->debug, ranges, count);
#endif
}

void handle_release_package_index(Dwarf_Xu_Index_Header header) {
#if NEW_LIBDWARF
    dwarf_dealloc_xu_header(header);
#else
    dwarf_xu_header_free(header);
#endif
}

const char *handle_library_version(void) {
    return dwarf_package_version();
}
