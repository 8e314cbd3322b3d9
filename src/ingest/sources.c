#include "ingest/sources.h"

#include <limits.h>
#include <unistd.h>

#include "base/progress.h"
#include "base/walk.h"

enum { MOST_SYMLINKS = 40 };

// A profile may know a library by any name on the way: libz.so, libz.so.1 or libz.so.1.3.
static void add_names(struct arena *arena, struct str path, struct source_file *file) {
    for (int hops = 0; hops < MOST_SYMLINKS; hops++) {
        vec_push(&file->names, path_base_name(path));
        char target[PATH_MAX];
        ssize_t size = readlink(path.data, target, sizeof target);
        if (size <= 0 && (!file->own_name.size || str_compare(path_base_name(path), file->own_name) < 0))
            file->own_name = path_base_name(path);
        if (size <= 0)
            return;
        path = target[0] == '/' ? str_copy(arena, (struct str){target, (size_t)size})
                                : str_format(arena, "%.*s/%.*s", STR_ARG(path_directory(path)), (int)size, target);
    }
}

static void add_file(struct sources *sources, struct str path, bool is_given) {
    struct stat status;
    if (stat(path.data, &status))
        return;
    path = str_copy(&sources->arena, path);
    uint64_t key[] = {status.st_dev, status.st_ino};
    size_t index = string_pool_add(&sources->by_inode, (struct str){(const char *)key, sizeof key}) - 1;
    if (index == sources->files.count)
        vec_push(&sources->files, (struct source_file){.path = path.data, .size = (uint64_t)status.st_size});
    sources->files.items[index].is_given |= is_given;
    add_names(&sources->arena, path, &sources->files.items[index]);
}

static bool add_path(struct sources *sources, const char *path, struct error *err) {
    struct stat status;
    if (stat(path, &status) || access(path, R_OK))
        return error_from_errno(err, path);
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return error_set(err, "%s: neither a regular file nor a directory", path);
    if (S_ISDIR(status.st_mode))
        vec_push(&sources->places, str_from(path));
    str_list found = {0};
    walk_files(path, NULL, &sources->arena, &found);
    vec_for (file, &found)
        add_file(sources, *file, S_ISREG(status.st_mode));
    vec_deinit(&found);
    return true;
}

static void refuse(struct sources *sources, const struct source_file *file, enum object_status status,
                   const struct error *err) {
    bool is_binary = status == OBJECT_DAMAGED || status == OBJECT_UNREADABLE;
    if (is_binary || (file->is_given && status == OBJECT_UNRECOGNIZED))
        vec_push(&sources->refusals, str_copy(&sources->arena, str_from(err->text)));
    if (file->is_given && !is_binary)
        vec_push(&sources->places, str_from(file->path));
    sources->is_given_binary_refused |= file->is_given && is_binary;
    sources->skipped_count += !is_binary;
}

// The first slice speaks for a universal file.
static void survey(struct sources *sources, struct source_file *file) {
    struct object *object = NULL;
    struct error err;
    enum object_status status = object_open(file->path, 0, source_trust(file), &object, &err);
    if (status == OBJECT_OPENED && object->identity.kind != KIND_COMPANION) {
        file->slice_count = object->slice_count;
        file->lacks_dwarf = !object->identity.has_dwarf;
    } else {
        refuse(sources, file, status, &err);
    }
    object_close(object);
}

bool sources_init(struct sources *sources, const str_list *paths, struct error *err) {
    *sources = (struct sources){0};
    vec_for (path, paths)
        if (!add_path(sources, path->data, err))
            return false;
    progress_begin("looking for binaries", sources->files.count);
    vec_for (file, &sources->files) {
        survey(sources, file);
        progress_advance(1);
    }
    progress_end();
    return true;
}

static void add_debug_file(struct sources *sources, struct source_file file, size_t slice, struct search *search) {
    struct object *object = NULL;
    struct error ignored;
    if (object_open(file.path, slice, source_trust(&file), &object, &ignored) != OBJECT_OPENED)
        return;
    struct part *part = file_part_open(object, search_companion_finder(search));
    struct part *debug = search_debug_part(search, part);
    size_t known = sources->files.count;
    if (debug != part)
        add_file(sources, str_from(debug->origin), false);
    if (sources->files.count > known)
        survey(sources, vec_last(&sources->files));
    part->source->close(part);
}

void sources_add_debug_files(struct sources *sources, struct search *search) {
    for (size_t index = 0, count = sources->files.count; index < count; index++) {
        struct source_file file = sources->files.items[index];
        for (size_t slice = 0; file.lacks_dwarf && slice < file.slice_count; slice++)
            add_debug_file(sources, file, slice, search);
    }
}

void sources_deinit(struct sources *sources) {
    vec_for (file, &sources->files)
        vec_deinit(&file->names);
    vec_deinit(&sources->files);
    vec_deinit(&sources->refusals);
    vec_deinit(&sources->places);
    string_pool_deinit(&sources->by_inode);
    arena_deinit(&sources->arena);
}
