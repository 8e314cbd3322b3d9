#include "store/inventory.h"

#include <errno.h>
#include <unistd.h>

#include "store/layout.h"

static struct str id_text(struct arena *arena, const struct identity *identity) {
    if (build_id_key(identity->build_id).size)
        return str_to_hex(arena, identity->build_id);
    return str_copy(arena, identity->go_build_id);
}

static void read_part(struct arena *arena, struct str path, struct inventory_entry *entry) {
    struct part_file file;
    struct error err;
    struct inventory_part part = {.path = path, .is_readable = part_file_init(&file, path.data, &err)};
    struct stat status;
    if (!file.is_gone && stat(path.data, &status) == 0 && S_ISREG(status.st_mode)) {
        part.problem = str_copy(arena, part.is_readable ? file.header.problem : str_from(err.text));
        part.size = (uint64_t)status.st_size;
        part.added = status.st_mtim;
        if (part.is_readable) {
            const struct identity *whole = &file.header.identity;
            part.identity = (struct identity){.format = whole->format,
                                              .machine = whole->machine,
                                              .symbols = whole->symbols,
                                              .has_code = whole->has_code,
                                              .has_lines = whole->has_lines};
            entry->id = entry->id.size ? entry->id : id_text(arena, whole);
        }
        entry->size += part.size;
        if (!entry->parts.count || compare_times(part.added, entry->added) > 0)
            entry->added = part.added;
        vec_push(&entry->parts, part);
    }
    part_file_deinit(&file);
}

static void read_entry(struct inventory *inventory, struct str directory) {
    struct inventory_entry entry = {.directory = directory};
    str_list paths = {0};
    layout_list(directory.data, &inventory->arena, &paths);
    struct source_name name;
    vec_for (path, &paths)
        if (layout_parse_part(*path, &name))
            read_part(&inventory->arena, *path, &entry);
    vec_deinit(&paths);
    if (!entry.id.size)
        entry.id = path_base_name(directory);
    if (entry.parts.count)
        vec_push(&inventory->entries, entry);
}

static int compare_name_to_entry(const void *name, const void *entry) {
    return str_compare(*(const struct str *)name, path_base_name(((const struct inventory_entry *)entry)->directory));
}

static struct inventory_entry *find_entry(const struct inventory *inventory, struct str name) {
    if (!inventory->entries.count)
        return NULL;
    return bsearch(&name, inventory->entries.items, inventory->entries.count, sizeof(struct inventory_entry),
                   compare_name_to_entry);
}

const struct inventory_entry *inventory_entry_of(const struct inventory *inventory, struct str part_path) {
    struct source_name name;
    return layout_parse_part(part_path, &name) ? find_entry(inventory, name.entry) : NULL;
}

static void read_link(struct inventory *inventory, const char *store, struct str path) {
    struct arena *arena = &inventory->arena;
    struct source_name name;
    struct inventory_entry *entry = layout_parse_link(path, &name) ? find_entry(inventory, name.entry) : NULL;
    struct mapped_file link;
    struct error ignored;
    if (!entry || !mapped_file_init(&link, path.data, &ignored))
        return;
    const char *if_name = layout_link_directory(arena, store, LINK_NAME, name_key(arena, link.bytes));
    if (!layout_name_fits(path, link.bytes))
        vec_push(&inventory->damaged_links, path);
    else if (str_starts_with(path, str_from(if_name)))
        vec_push(&entry->names, str_copy(arena, link.bytes));
    mapped_file_deinit(&link);
}

static int compare_texts(const void *a, const void *b) {
    return str_compare(*(const struct str *)a, *(const struct str *)b);
}

// A debug file in a .build-id tree is named after the ID, which tells nobody anything.
static bool repeats_id(struct str name, struct str id) {
    return str_trim_suffix(&name, STR(".debug")) && str_equal(name, str_drop(id, 2));
}

static void tidy_names(struct inventory_entry *entry) {
    vec_sort(&entry->names, compare_texts);
    size_t kept = 0;
    vec_for (name, &entry->names)
        if (!repeats_id(*name, entry->id) && !(kept && str_equal(*name, entry->names.items[kept - 1])))
            entry->names.items[kept++] = *name;
    entry->names.count = kept;
}

bool inventory_init(struct inventory *inventory, const char *store, struct error *err) {
    *inventory = (struct inventory){0};
    const char *builds = str_format(&inventory->arena, "%s/builds/.", store).data;
    if (access(builds, R_OK) != 0 && errno != ENOENT)
        return error_from_errno(err, store);
    str_list directories = {0}, links = {0};
    layout_list_entry_directories(store, &inventory->arena, &directories);
    vec_for (directory, &directories)
        read_entry(inventory, *directory);
    directories.count = 0;
    layout_list_link_directories(store, &inventory->arena, &directories);
    vec_for (directory, &directories)
        layout_list(directory->data, &inventory->arena, &links);
    vec_for (link, &links)
        read_link(inventory, store, *link);
    vec_for (entry, &inventory->entries)
        tidy_names(entry);
    vec_deinit(&links);
    vec_deinit(&directories);
    return true;
}

void inventory_deinit(struct inventory *inventory) {
    vec_for (entry, &inventory->entries) {
        vec_deinit(&entry->names);
        vec_deinit(&entry->parts);
    }
    vec_deinit(&inventory->entries);
    vec_deinit(&inventory->damaged_links);
    arena_deinit(&inventory->arena);
}
