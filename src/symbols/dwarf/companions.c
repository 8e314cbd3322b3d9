#include "symbols/dwarf/companions.h"

#include "base/workers.h"

static void close_file(struct dwarf_file *file) {
    struct object *object = file->object;
    dwarf_file_deinit(file);
    object_close(object);
}

static bool open_object(struct dwarf_file *file, const char *path) {
    struct error ignored;
    close_file(file);
    return object_open(path, 0, OBJECT_FOUND, &file->object, &ignored) == OBJECT_OPENED;
}

static bool load_sections(struct dwarf_file *file, bool is_split) {
    struct error ignored;
    return debug_sections_init(&file->sections, file->object, is_split, &ignored);
}

// GNU's .gnu_debugaltlink has a path and a build ID. DWARF 5's .debug_sup has a path and a checksum, which the
// shared file repeats in its own.
static bool read_link(const struct object *object, struct str *path, struct str *id) {
    const struct section *gnu = object_section(object, STR(".gnu_debugaltlink"));
    const struct section *section = gnu ? gnu : object_section(object, STR(".debug_sup"));
    if (!section)
        return false;
    struct cursor c = cursor_at(section->bytes, gnu ? 0 : 3, false);  // After a version and a flag.
    *path = cursor_string(&c);
    *id = gnu ? cursor_take(&c, cursor_left(&c)) : cursor_counted(&c);
    return true;
}

struct shared_search {
    struct dwarf_file *file;
    struct str id;
};

static bool accept_shared(void *context, const char *path) {
    struct shared_search *search = context;
    if (!open_object(search->file, path))
        return false;
    struct str own_link = {0}, checksum = {0};
    read_link(search->file->object, &own_link, &checksum);
    return (identity_has_id(&search->file->object->identity, search->id) ||
            (!own_link.size && checksum.size && str_equal(checksum, search->id))) &&
           load_sections(search->file, false);
}

void companions_find_shared(struct companions *companions, struct dwarf_file *file, struct frame_table *notes) {
    struct shared_search search = {.file = &companions->shared};
    struct companion_request request = {
        .kind = COMPANION_SHARED, .owner = file->object->path, .accept = accept_shared, .context = &search};
    if (!read_link(file->object, &request.path, &search.id))
        return;
    request.build_id = search.id;
    if (companions->finder->find(companions->finder->context, &request))
        file->shared = &companions->shared;
    else
        frame_table_note(notes, "its dwz file %.*s is missing, so inlined functions have no names",
                         STR_ARG(path_base_name(request.path)));
}

struct split_search {
    struct companions *companions;
    struct unit *skeleton, *found;
};

static bool try_unit(struct split_search *search, struct dwarf_file *file, struct contribution place) {
    struct unit *unit = unit_open_split(file, search->skeleton, place);
    if (unit->failed || unit->header.dwo_id != search->skeleton->header.dwo_id) {
        unit_close(unit);
        return false;
    }
    workers_allow_time(unit->header.end - unit->offset);
    search->found = unit;
    return true;
}

static bool try_package(struct split_search *search) {
    struct companions *companions = search->companions;
    const struct contribution *place = package_index_find(&companions->package_index, search->skeleton->header.dwo_id);
    return place && try_unit(search, &companions->package, *place);
}

static bool accept_package(void *context, const char *path) {
    struct split_search *search = context;
    struct dwarf_file *file = &search->companions->package;
    if (file->object && strcmp(file->object->path, path) == 0)
        return false;  // It was asked already.
    package_index_deinit(&search->companions->package_index);
    if (!open_object(file, path) || !load_sections(file, true))
        return false;
    package_index_read(&search->companions->package_index, file);
    return try_package(search);
}

static bool accept_loose(void *context, const char *path) {
    struct split_search *search = context;
    struct dwarf_file *file = &search->companions->loose;
    if (!open_object(file, path) || !load_sections(file, true))
        return false;
    dwarf_file_list_units(file);
    vec_for (unit, &file->units)
        if (unit->value != DW_UT_split_type && try_unit(search, file, (struct contribution){.unit = unit->start}))
            return true;
    return false;
}

struct unit *companions_open_split(struct companions *companions, struct unit *skeleton, struct frame_table *notes) {
    struct split_search search = {.companions = companions, .skeleton = skeleton};
    if (try_package(&search))
        return search.found;
    struct arena arena = {0};
    const char *owner = skeleton->file->object->path;
    struct str name = entry_string(skeleton, skeleton->root, FIELD_DWO_NAME), path = name;
    struct str directory = entry_string(skeleton, skeleton->root, FIELD_COMP_DIR);
    if (directory.size && !str_starts_with(name, STR("/")))
        path = str_format(&arena, "%.*s/%.*s", STR_ARG(directory), STR_ARG(name));
    for (int attempt = 0; attempt < 4 && !search.found; attempt++) {
        bool is_package = attempt % 2 == 0;
        struct companion_request request = {.kind = is_package ? COMPANION_PACKAGE : COMPANION_SPLIT,
                                            .owner = owner,
                                            .path = is_package ? (struct str){0} : path,
                                            .only_likely = attempt < 2,
                                            .accept = is_package ? accept_package : accept_loose,
                                            .context = &search};
        companions->finder->find(companions->finder->context, &request);
    }
    if (!search.found)
        frame_table_note(notes, "its split DWARF file %.*s is missing or stale, so inlined calls are unknown",
                         STR_ARG(path_base_name(name)));
    arena_deinit(&arena);
    return search.found;
}

void companions_deinit(struct companions *companions) {
    package_index_deinit(&companions->package_index);
    close_file(&companions->shared);
    close_file(&companions->package);
    close_file(&companions->loose);
}
