// Where the files that hold part of a binary's debug information may be. The reader that asks checks each.
#include "search/gather.h"

// Empties the list of places.
static bool offer(const struct companion_request *request, struct places *places) {
    vec_for (path, &places->paths)
        if (request->accept(request->context, path->data))
            return true;
    places->paths.count = 0;
    return false;
}

// A package is named after the binary, also when the skeletons have moved to a debug file.
static struct str path_of(const struct companion_request *request, struct arena *arena) {
    if (request->kind != COMPANION_PACKAGE)
        return request->path;
    struct str owner = str_from(request->owner);
    str_trim_suffix(&owner, STR(".debug"));
    return str_format(arena, "%.*s.dwp", STR_ARG(owner));
}

static void add_likely(struct search *search, const struct companion_request *request, struct str path,
                       struct places *places) {
    struct str name = path_base_name(path), folder = path_directory(str_from(request->owner));
    places_add(places, "%.*s/%.*s", STR_ARG(folder), STR_ARG(name));
    vec_for (root, &search->options->paths)
        places_add(places, "%s/%.*s", root->data, STR_ARG(name));
    if (request->kind == COMPANION_PACKAGE)
        return;
    if (!str_starts_with(path, STR("/"))) {
        // It counts from where the file really is, and not from a link in a .build-id tree.
        char *owner = realpath(request->owner, NULL);
        places_add(places, "%.*s/%.*s", STR_ARG(owner ? path_directory(str_from(owner)) : folder), STR_ARG(path));
        free(owner);
    }
    places_add_recorded(places, path);
}

static void add_scanned(struct search *search, const struct companion_request *request, struct str path,
                        struct places *places) {
    scan_find_by_name(&search->scan, name_key(&places->arena, path), &places->paths);
    if (request->kind != COMPANION_PACKAGE)
        return;
    vec_for (file, &search->scan.files)  // The binary may have been renamed.
        if (str_ends_with(*file, STR(".dwp")))
            vec_push(&places->paths, *file);
}

bool find_companion(void *context, const struct companion_request *request) {
    struct search *search = context;
    struct places places = {.options = search->options};
    struct str path = path_of(request, &places.arena);
    add_likely(search, request, path, &places);
    bool found = offer(request, &places);
    for (enum tier tier = TIER_LIKELY; tier < TIER_COUNT && !found; tier++) {
        if (tier == TIER_SCAN && request->only_likely)
            break;
        if (tier == TIER_SCAN) {
            add_scanned(search, request, path, &places);
            found = offer(request, &places);
        }
        if (request->build_id.size && !found) {
            tier_add_places(search, tier, &(struct wanted){.path = path, .build_id = request->build_id}, &places);
            found = offer(request, &places);
        }
    }
    places_deinit(&places);
    return found;
}
