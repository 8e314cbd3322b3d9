#include "search/gather.h"

#include "base/walk.h"
#include "store/store.h"

// Which of the opened parts to keep. An empty test keeps all.
struct test {
    struct str id;
    const struct identity *linked_from;
};

static bool passes(struct part *part, const struct test *test) {
    uint32_t crc;
    if (part->identity.kind == KIND_COMPANION)
        return false;
    if (test->linked_from)
        return part->source->file_crc(part, &crc) && crc == test->linked_from->debuglink_crc;
    return !test->id.size || identity_has_id(&part->identity, test->id);
}

static void keep(struct part *part, struct gathered *out) {
    if (hash_map_add(&out->seen, (uintptr_t)part, (uint32_t)out->parts.count) == out->parts.count)
        vec_push(&out->parts, part);
}

static void open_path(struct search *search, const char *path, enum shelf_kind kind, const struct test *test,
                      struct gathered *out) {
    const struct shelf_entry *entry = shelf_open(&search->shelf, path, kind);
    vec_for (part, &entry->parts)
        if (passes(*part, test))
            keep(*part, out);
    bool is_known = !entry->damage.size;
    vec_for (damage, &out->damaged)
        is_known |= damage->data == entry->damage.data;
    if (!is_known)
        vec_push(&out->damaged, entry->damage);
}

// Empties the list of places.
static void open_places(struct search *search, struct places *places, enum shelf_kind kind, const struct test *test,
                        struct gathered *out) {
    vec_for (path, &places->paths)
        open_path(search, path->data, kind, test, out);
    places->paths.count = 0;
}

void gather_path(struct search *search, const char *path, enum shelf_kind kind, struct gathered *out) {
    open_path(search, path, kind, &(struct test){0}, out);
}

static void add_neighbours(struct search *search, struct str folder, struct str id, struct places *places) {
    if (!folder.size || !search->options->default_paths)
        return;
    uint32_t number = string_pool_add(&search->folders, folder);
    if (number > search->folder_scans.count) {
        struct scan scan = {.is_listed = true};
        list_files(string_pool_get(&search->folders, number).data, &scan.arena, &scan.files);
        vec_push(&search->folder_scans, scan);
    }
    scan_find_by_id(&search->folder_scans.items[number - 1], id, &places->paths);
}

static void add_download(struct search *search, enum debuginfod_file file, struct str id, struct places *places) {
    struct error err;
    const char *path = debuginfod_fetch(&search->debuginfod, file, id, &places->arena, &err);
    if (path)
        places_add(places, "%s", path);
    else
        string_pool_add(&search->shelf.warnings, str_from(err.text));
}

void tier_add_places(struct search *search, enum tier tier, const struct wanted *wanted, struct places *places) {
    if (tier == TIER_STORE) {
        store_find_by_id(search->options->store, wanted->build_id, &places->arena, &places->paths);
    } else if (tier == TIER_LIKELY) {
        vec_for (path, &search->given_files)
            vec_push(&places->paths, *path);
        places_add_supplied(places, wanted);
    } else if (tier == TIER_SCAN) {
        scan_find_by_id(&search->scan, wanted->build_id, &places->paths);
    } else if (tier == TIER_DEFAULT) {
        places_add_default(places, wanted);
    } else if (tier == TIER_NEARBY) {
        add_neighbours(search, STR("."), wanted->build_id, places);
        add_neighbours(search, wanted->profile_directory, wanted->build_id, places);
    } else if (search->options->debuginfod) {
        add_download(search, DEBUGINFOD_DEBUG_FILE, wanted->build_id, places);
    }
}

static bool has_debug_information(const struct gathered *gathered) {
    vec_for (part, &gathered->parts)
        if ((*part)->identity.has_dwarf && !(*part)->is_incomplete)
            return true;
    return false;
}

static bool has_code(const struct gathered *gathered) {
    vec_for (part, &gathered->parts)
        if ((*part)->identity.has_code)
            return true;
    return false;
}

void gather_by_id(struct search *search, const struct wanted *wanted, bool thorough, struct gathered *out) {
    struct places places = {.options = search->options};
    struct test test = {.id = wanted->build_id};
    size_t followed = 0;
    for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
        bool is_cheap = tier == TIER_LIKELY || tier == TIER_DEFAULT;
        if (has_debug_information(out) && (has_code(out) || !(is_cheap || thorough)))
            continue;
        tier_add_places(search, tier, wanted, &places);
        open_places(search, &places, tier == TIER_STORE ? SHELF_STORED : SHELF_FOUND, &test, out);
        for (; followed < out->parts.count && !has_debug_information(out); followed++)
            places_add_debug_files(&places, out->parts.items[followed]);
        if (tier == TIER_NETWORK && search->options->debuginfod && !has_code(out))
            add_download(search, DEBUGINFOD_EXECUTABLE, wanted->build_id, &places);
        open_places(search, &places, SHELF_FOUND, &test, out);
    }
    places_deinit(&places);
    if (!wanted->is_kernel || out->parts.count || !search->options->default_paths)
        return;
    struct part *running = shelf_open_running_kernel(&search->shelf, wanted->build_id);
    if (running)
        keep(running, out);
}

// A symbol map is text, so only a name that ties it to one process lets it be read unasked.
static enum shelf_kind kind_for_name(struct str key) {
    return str_starts_with(key, STR("perf-")) && str_ends_with(key, STR(".map")) ? SHELF_GIVEN : SHELF_FOUND;
}

static void gather_supplied(struct search *search, const struct wanted *wanted, const struct test *test,
                            struct gathered *out) {
    struct places places = {.options = search->options};
    struct str key = name_key(&places.arena, wanted->path);
    store_find_by_name(search->options->store, key, &places.arena, &places.paths);
    open_places(search, &places, SHELF_STORED, test, out);
    vec_for (path, &search->given_files)
        if (str_equal(name_key(&places.arena, *path), key))
            vec_push(&places.paths, *path);
    places_add_supplied(&places, wanted);
    scan_find_by_name(&search->scan, key, &places.paths);
    open_places(search, &places, kind_for_name(key), test, out);
    places_deinit(&places);
}

void gather_by_name(struct search *search, const struct wanted *wanted, enum source source, struct gathered *out) {
    struct wanted by_name = {.path = wanted->path, .program_path = wanted->program_path};
    if (source != SOURCE_DEFAULT) {
        gather_supplied(search, &by_name, &(struct test){0}, out);
        return;
    }
    struct places places = {.options = search->options};
    places_add_default(&places, &by_name);
    open_places(search, &places, kind_for_name(path_base_name(wanted->path)), &(struct test){0}, out);
    places_deinit(&places);
}

void gather_by_debuglink(struct search *search, const struct part *stripped, struct gathered *out) {
    struct test test = {.linked_from = &stripped->identity};
    struct places places = {.options = search->options};
    size_t before = out->parts.count;
    places_add_debug_files(&places, stripped);
    open_places(search, &places, SHELF_FOUND, &test, out);
    places_deinit(&places);
    if (out->parts.count == before)
        gather_supplied(search, &(struct wanted){.path = stripped->identity.debuglink}, &test, out);
}

void gathered_deinit(struct gathered *gathered) {
    vec_deinit(&gathered->parts);
    vec_deinit(&gathered->damaged);
    hash_map_deinit(&gathered->seen);
}
