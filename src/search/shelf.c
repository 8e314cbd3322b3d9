#include "search/shelf.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/progress.h"
#include "base/text.h"
#include "binary/stored_part.h"

enum { MOST_SLICES = 32, SHORTEST_KERNEL_ID = 8 };

static void add_object(struct shelf *shelf, struct shelf_entry *entry, struct object *object) {
    if (object->warning.size)
        string_pool_borrow(&shelf->warnings,
                           str_format(&shelf->arena, "%s: %.*s", object->path, STR_ARG(object->warning)));
    struct part *part = file_part_open(object, shelf->finder);
    char *real_path = realpath(object->path, NULL);
    if (real_path)  // Not that of a link in a .build-id tree.
        part->name = str_copy(&shelf->arena, path_base_name(str_from(real_path)));
    free(real_path);
    vec_push(&entry->parts, part);
}

static void open_file(struct shelf *shelf, struct shelf_entry *entry, const char *path, enum object_trust trust) {
    for (size_t slice = 0, slices = 1; slice < slices && slice < MOST_SLICES; slice++) {
        struct object *object;
        struct error err;
        enum object_status status = object_open(path, slice, trust, &object, &err);
        if (status == OBJECT_OPENED) {
            slices = object->slice_count;
            add_object(shelf, entry, object);
        } else if (status == OBJECT_DAMAGED || (status == OBJECT_UNREADABLE && access(path, R_OK) != 0)) {
            entry->damage = str_copy(&shelf->arena, str_from(err.text));
        } else {
            entry->absence = str_copy(&shelf->arena, str_from(err.text));
        }
    }
}

static void open_stored(struct shelf *shelf, struct shelf_entry *entry, const char *path) {
    struct error err;
    struct part *part = stored_part_open(path, &err);
    if (part) {
        vec_push(&entry->parts, part);
    } else if (access(path, F_OK) == 0) {  // Else it was pruned just now.
        entry->damage = str_copy(&shelf->arena, str_from(err.text));
        string_pool_borrow(&shelf->warnings, entry->damage);
    }
}

// NULL if the key is new. The caller then fills `*fresh`.
static struct shelf_entry *find_entry(struct shelf *shelf, struct str key, struct shelf_entry **fresh) {
    uint32_t index = string_pool_add(&shelf->keys, key) - 1;
    if (index < shelf->by_key.count)
        return shelf->by_key.items[index];
    *fresh = arena_alloc(&shelf->arena, 1, sizeof **fresh);
    vec_push(&shelf->by_key, *fresh);
    vec_push(&shelf->entries, *fresh);
    return NULL;
}

static void trace(const char *path, const struct shelf_entry *entry, struct arena *arena) {
    progress_clear();
    struct str failure = entry->damage.size ? entry->damage : entry->absence;
    if (failure.size)
        text_print_message("tried %s", failure.data);
    vec_for (part, &entry->parts) {
        const struct identity *identity = &(*part)->identity;
        text_print_message("tried %s: %s, build ID %s, %s", path, object_format_name(identity->format),
                           identity->build_id.size ? str_to_hex(arena, identity->build_id).data : "none",
                           identity->has_lines ? "with source lines" : "without source lines");
    }
}

const struct shelf_entry *shelf_open(struct shelf *shelf, const char *path, enum shelf_kind kind) {
    static const struct shelf_entry missing = {0};
    struct stat status;
    if (stat(path, &status)) {
        if (shelf->verbose)
            text_print_message("tried %s: not there", path);
        return &missing;
    }
    uint64_t key[] = {status.st_dev, status.st_ino, kind};
    struct shelf_entry *entry = NULL, *known = find_entry(shelf, (struct str){(const char *)key, sizeof key}, &entry);
    if (known)
        return known;
    if (kind == SHELF_STORED)
        open_stored(shelf, entry, path);
    else
        open_file(shelf, entry, path, kind == SHELF_GIVEN ? OBJECT_GIVEN : OBJECT_FOUND);
    if (shelf->verbose)
        trace(path, entry, &shelf->arena);
    return entry;
}

static bool is_running_kernel(struct str build_id) {
    struct buffer notes = {0};
    struct error ignored;
    bool is_running = build_id.size >= SHORTEST_KERNEL_ID &&
                      file_read("/sys/kernel/notes", LIMIT_PACKED_FILE_BYTES, &notes, &ignored) &&
                      str_contains(buffer_view(&notes), build_id);
    buffer_deinit(&notes);
    return is_running;
}

struct part *shelf_open_running_kernel(struct shelf *shelf, struct str build_id) {
    static const char path[] = "/proc/kallsyms";
    if (!is_running_kernel(build_id))
        return NULL;
    struct shelf_entry *entry = NULL, *known = find_entry(shelf, str_from(path), &entry);
    struct object *object;
    struct error err;
    if (known) {
        entry = known;
    } else if (file_read(path, LIMIT_PACKED_FILE_BYTES, &shelf->kernel_symbols, &err) &&
               object_open_bytes(path, buffer_view(&shelf->kernel_symbols), 0, OBJECT_GIVEN, &object, &err) ==
                   OBJECT_OPENED) {
        object->identity.build_id = str_copy(&shelf->arena, build_id);
        add_object(shelf, entry, object);
    } else {
        string_pool_add(&shelf->warnings, str_from(err.text));
    }
    return entry->parts.count ? entry->parts.items[0] : NULL;
}

// A discarded part stays open, since binaries still point to it. It moves to an entry that no key leads to.
bool shelf_discard_damaged(struct shelf *shelf) {
    bool found = false;
    vec_for (keyed, &shelf->by_key) {
        struct error err;
        bool sound = true;
        vec_for (part, &(*keyed)->parts)
            sound = sound && (*part)->source->check(*part, &err);
        if (sound)
            continue;
        *keyed = arena_alloc(&shelf->arena, 1, sizeof **keyed);
        (*keyed)->damage = str_copy(&shelf->arena, str_from(err.text));
        string_pool_borrow(&shelf->warnings, (*keyed)->damage);
        found = true;
    }
    return found;
}

void shelf_deinit(struct shelf *shelf) {
    vec_for (entry, &shelf->entries) {
        vec_for (part, &(*entry)->parts)
            (*part)->source->close(*part);
        vec_deinit(&(*entry)->parts);
    }
    vec_deinit(&shelf->entries);
    vec_deinit(&shelf->by_key);
    string_pool_deinit(&shelf->keys);
    string_pool_deinit(&shelf->warnings);
    buffer_deinit(&shelf->kernel_symbols);
    arena_deinit(&shelf->arena);
}
