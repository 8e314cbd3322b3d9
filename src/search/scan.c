#include "search/scan.h"

#include "base/limits.h"
#include "base/progress.h"
#include "base/walk.h"
#include "base/workers.h"
#include "binary/stored_part.h"
#include "store/store.h"

static void index_add(struct path_index *index, struct str key, struct str path) {
    uint32_t number = string_pool_borrow(&index->keys, key);
    if (!number)
        return;
    if (number > index->paths.count)
        vec_push(&index->paths, (str_list){0});
    vec_push(&index->paths.items[number - 1], path);
}

static void index_find(const struct path_index *index, struct str key, str_list *out) {
    uint32_t number = string_pool_find(&index->keys, key);
    if (number && number != HASH_MAP_ABSENT)
        vec_for (path, &index->paths.items[number - 1])
            vec_push(out, *path);
}

static void index_deinit(struct path_index *index) {
    vec_for (paths, &index->paths)
        vec_deinit(paths);
    vec_deinit(&index->paths);
    string_pool_deinit(&index->keys);
}

static void scan_list(struct scan *scan) {
    if (scan->is_listed)
        return;
    scan->is_listed = true;
    workers_allow_time(LIMIT_PACKED_FILE_BYTES);  // A worker that looks for a companion is not hanging.
    store_list_parts(scan->store, &scan->arena, &scan->files);
    for (size_t i = 0; scan->roots && i < scan->roots->count; i++)
        walk_files(scan->roots->items[i].data, scan->sysroot, &scan->arena, &scan->files);
    vec_for (path, &scan->files)
        index_add(&scan->by_name, name_key(&scan->arena, *path), *path);
    workers_allow_time(0);
}

static void read_identities(void *context, size_t index, struct buffer *result) {
    const struct scan *scan = context;
    struct object *object;
    struct error ignored;
    for (size_t slice = 0, slices = 1; slice < slices; slice++) {
        if (object_open(scan->files.items[index].data, slice, OBJECT_FOUND, &object, &ignored) != OBJECT_OPENED)
            continue;
        slices = object->slice_count;
        if (object->identity.kind != KIND_COMPANION || object->identity.build_id.size)
            identity_encode(&object->identity, result);
        object_close(object);
    }
}

static void read_stored_identity(void *context, size_t index, struct buffer *result) {
    struct error ignored;
    struct part *part = stored_part_open(((struct scan *)context)->files.items[index].data, &ignored);
    if (!part)
        return;
    identity_encode(&part->identity, result);
    part->source->close(part);
}

static void collect_identities(void *context, size_t index, enum job_status status, struct str result) {
    (void)status;
    struct scan *scan = context;
    struct scanned_binary binary = {.path = scan->files.items[index]};
    for (struct cursor c = cursor_over(result, false);
         cursor_left(&c) && identity_decode(&c, &scan->arena, &binary.identity);) {
        vec_push(&scan->binaries, binary);
        index_add(&scan->by_id, build_id_key(binary.identity.build_id), binary.path);
        index_add(&scan->by_id, binary.identity.go_build_id, binary.path);
    }
    progress_advance(1);
}

void scan_identify(struct scan *scan) {
    if (scan->is_identified)
        return;
    scan->is_identified = true;
    scan_list(scan);
    struct error never;
    progress_begin("looking for binaries", scan->files.count);
    workers_run(&(struct job_batch){scan->files.count, scan, scan->store ? read_stored_identity : read_identities,
                                    collect_identities},
                &never);
    progress_end();
}

void scan_find_by_name(struct scan *scan, struct str key, str_list *out) {
    scan_list(scan);
    index_find(&scan->by_name, key, out);
}

void scan_find_by_id(struct scan *scan, struct str id, str_list *out) {
    scan_identify(scan);
    index_find(&scan->by_id, build_id_key(id), out);
}

void scan_deinit(struct scan *scan) {
    index_deinit(&scan->by_name);
    index_deinit(&scan->by_id);
    vec_deinit(&scan->files);
    vec_deinit(&scan->binaries);
    arena_deinit(&scan->arena);
}
