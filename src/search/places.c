#include "search/places.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "base/walk.h"

enum { MOST_PARENTS = 32 };

// Joining a directory and a recorded path doubles a slash, and the user sees these paths.
static void squeeze_slashes(char *path) {
    char *end = path;
    for (const char *next = path; *next; next++)
        if (next[0] != '/' || next[1] != '/')
            *end++ = *next;
    *end = '\0';
}

void places_add(struct places *places, const char *format, ...) {
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    if (size <= 0 || size >= PATH_MAX)
        return;
    squeeze_slashes(path);
    vec_push(&places->paths, str_copy(&places->arena, str_from(path)));
}

// "ab/cdef", as in a .build-id tree.
static const char *split_id(struct places *places, struct str id) {
    const char *hex = str_to_hex(&places->arena, id).data;
    return str_format(&places->arena, "%.2s/%s", hex, hex + 2).data;
}

static bool climbs(struct str path) {
    return str_starts_with(path, STR("../")) || str_contains(path, STR("/../"));
}

static void add_in_directory(struct places *places, const char *directory, const struct wanted *wanted) {
    // What lies outside the directory is not what the user has vouched for.
    struct str name = path_base_name(wanted->path), path = climbs(wanted->path) ? name : wanted->path;
    struct str parent = path_directory(path);
    if (wanted->build_id.size) {
        const char *hex = str_to_hex(&places->arena, wanted->build_id).data,
                   *split = split_id(places, wanted->build_id);
        list_files(str_format(&places->arena, "%s/%s", directory, hex).data, &places->arena, &places->paths);
        places_add(places, "%s/%.*s/%s", directory, STR_ARG(path), hex);
        places_add(places, "%s/%s.debug", directory, split);
        places_add(places, "%s/.build-id/%s", directory, split);
        places_add(places, "%s/.build-id/%s.debug", directory, split);
        places_add(places, "%s/usr/lib/debug/.build-id/%s.debug", directory, split);
    }
    if (wanted->is_kernel)
        places_add(places, "%s/vmlinux", directory);
    if (!name.size)
        return;
    places_add(places, "%s/%.*s", directory, STR_ARG(name));
    places_add(places, "%s/%.*s", directory, STR_ARG(path));
    places_add(places, "%s/%.*s.debug", directory, STR_ARG(name));
    places_add(places, "%s/%.*s.debug", directory, STR_ARG(path));
    places_add(places, "%s/%.*s/.debug/%.*s.debug", directory, STR_ARG(parent), STR_ARG(name));
    places_add(places, "%s/usr/lib/debug/%.*s.debug", directory, STR_ARG(path));
}

void places_add_recorded(struct places *places, struct str path) {
    const struct search_options *options = places->options;
    if (!path.size || path.size >= PATH_MAX)
        return;
    if (options->sysroot) {
        const char *resolved = path_resolve_in_root(&places->arena, options->sysroot, path);
        if (resolved)
            places_add(places, "%s", resolved);
    } else if (options->default_paths) {
        places_add(places, "%.*s", STR_ARG(path));
    }
}

// A relative path counts from where the program was started, which is often its own folder or one above.
static void add_on_profiled_system(struct places *places, const struct wanted *wanted) {
    struct arena *arena = &places->arena;
    places_add_recorded(places, wanted->path);
    struct str folder = wanted->program_path;
    bool is_relative = wanted->path.size && !str_starts_with(wanted->path, STR("/"));
    for (int i = 0; is_relative && i < MOST_PARENTS && folder.size > 1; i++) {
        folder = path_directory(folder);
        places_add_recorded(places, str_format(arena, "%.*s/%.*s", STR_ARG(folder), STR_ARG(wanted->path)));
    }
    if (!wanted->build_id.size)
        return;
    const char *split = split_id(places, wanted->build_id);
    places_add_recorded(places, str_format(arena, "/usr/lib/debug/.build-id/%s.debug", split));
    places_add_recorded(places, str_format(arena, "/usr/lib/debug/.build-id/%s", split));
    places_add_recorded(places, str_format(arena, "/usr/lib/debug/%.*s", STR_ARG(wanted->path)));
    struct utsname system;
    if (wanted->is_kernel && uname(&system) == 0) {
        places_add_recorded(places, str_format(arena, "/usr/lib/debug/boot/vmlinux-%s", system.release));
        places_add_recorded(places, str_format(arena, "/usr/lib/debug/lib/modules/%s/vmlinux", system.release));
        places_add_recorded(places, str_format(arena, "/lib/modules/%s/build/vmlinux", system.release));
    }
}

void places_add_supplied(struct places *places, const struct wanted *wanted) {
    vec_for (root, &places->options->paths) {
        struct stat status;
        if (stat(root->data, &status) == 0 && S_ISDIR(status.st_mode))
            add_in_directory(places, root->data, wanted);
    }
    if (places->options->sysroot)
        add_on_profiled_system(places, wanted);
}

static const char *environment(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static void add_caches(struct places *places, struct str id) {
    struct arena *arena = &places->arena;
    const char *home = environment("HOME"), *cache = environment("XDG_CACHE_HOME");
    const char *downloads = environment("DEBUGINFOD_CACHE_PATH"), *hex = str_to_hex(arena, id).data;
    if (home) {  // perf keeps a file there, or a directory of files.
        places_add(places, "%s/.debug/.build-id/%s", home, split_id(places, id));
        list_files(str_format(arena, "%s/.debug/.build-id/%s", home, split_id(places, id)).data, &places->arena,
                   &places->paths);
    }
    if (!downloads && (cache || home))
        downloads = str_format(arena, "%s%s/debuginfod_client", cache ? cache : home, cache ? "" : "/.cache").data;
    if (downloads) {
        places_add(places, "%s/%s/executable", downloads, hex);
        places_add(places, "%s/%s/debuginfo", downloads, hex);
    }
}

void places_add_default(struct places *places, const struct wanted *wanted) {
    const char *home = environment("HOME");
    if (!places->options->default_paths)
        return;
    if (home)
        add_in_directory(places, str_format(&places->arena, "%s/pprof/binaries", home).data, wanted);
    if (!places->options->sysroot)
        add_on_profiled_system(places, wanted);
    if (wanted->build_id.size)
        add_caches(places, wanted->build_id);
}

void places_add_debug_files(struct places *places, const struct part *stripped) {
    if (stripped->is_stored)
        return;
    struct str path = str_from(stripped->origin), folder = path_directory(path), link = stripped->identity.debuglink;
    if (stripped->identity.format == FORMAT_MACHO)
        places_add(places, "%s.dSYM/Contents/Resources/DWARF/%.*s", path.data, STR_ARG(path_base_name(path)));
    if (!link.size)
        return;
    places_add(places, "%.*s/%.*s", STR_ARG(folder), STR_ARG(link));
    places_add(places, "%.*s/.debug/%.*s", STR_ARG(folder), STR_ARG(link));
    str_trim_prefix(&folder, str_from(places->options->sysroot));
    places_add_recorded(places, str_format(&places->arena, "/usr/lib/debug/%.*s/%.*s", STR_ARG(folder), STR_ARG(link)));
}

void places_deinit(struct places *places) {
    vec_deinit(&places->paths);
    arena_deinit(&places->arena);
}
