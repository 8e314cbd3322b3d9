#include "store/update.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "base/atomic_file.h"

enum { MOST_ATTEMPTS = 100, ABANDONED_SECONDS = 24 * 60 * 60, MOST_SINGLE_SYNCS = 64 };

// A file that is on the disk is still lost if a directory above it is not.
static void note_unsynced(struct store_update *update, struct str path) {
    for (; path.size > strlen(update->store); path = path_directory(path))
        string_pool_add(&update->unsynced, path);
    string_pool_add(&update->unsynced, path);
    string_pool_add(&update->unsynced, path_directory(path));
}

// What is gone was pruned, and some file systems cannot sync a directory.
static bool sync_path(const char *path, int (*sync)(int), struct error *err) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return true;
    bool is_synced = sync(descriptor) == 0 || errno == EINVAL || error_from_errno(err, path);
    close(descriptor);
    return is_synced || error_prefix(err, "cannot write");
}

// Each sync waits for the disk. Syncing the file system waits once, but also for what other programs have written.
bool store_sync(struct store_update *update, struct error *err) {
    const str_list *paths = &update->unsynced.strings;
    bool is_synced = paths->count <= MOST_SINGLE_SYNCS || sync_path(update->store, syncfs, err);
    for (size_t i = 0; paths->count <= MOST_SINGLE_SYNCS && i < paths->count; i++)
        is_synced = is_synced && sync_path(paths->items[i].data, fsync, err);
    string_pool_deinit(&update->unsynced);
    update->unsynced = (struct string_pool){0};
    return is_synced;
}

// A sweep in another process may take the directory away while it is still empty.
static bool put_file(struct arena *arena, const char *path, struct str bytes, enum durability durability,
                     struct error *err) {
    const char *directory = str_copy(arena, path_directory(str_from(path))).data;
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (directory_create(directory, err) && atomic_file_write(path, bytes, durability, err))
            return true;
        if (errno != ENOENT)
            break;
    }
    return false;
}

struct rival {
    bool is_damaged;
    struct part_rank rank;  // A part that cannot be used need not be damaged: a newer psym may have written it.
};

static struct rival examine(struct arena *arena, struct str path) {
    struct part_file file;
    struct error ignored;
    bool opened = part_file_init(&file, path.data, &ignored);
    bool was_read = file.mapped.bytes.size || (S_ISREG(file.mapped.status.st_mode) && !file.mapped.status.st_size);
    struct rival rival = {.is_damaged = was_read && !layout_name_fits(path, file.mapped.bytes)};
    if (opened && !rival.is_damaged)
        rival.rank = part_rank_of(arena, &file.header);
    part_file_deinit(&file);
    return rival;
}

const char *store_find_as_good(const char *store, struct source_name name, struct part_rank rank, struct arena *arena) {
    str_list paths = {0};
    layout_list_parts_of(store, name, arena, &paths);
    const char *best = NULL;
    vec_for (path, &paths) {
        struct part_rank found = examine(arena, *path).rank;
        if (!part_rank_is_better(rank, found)) {
            best = path->data;
            rank = found;
        }
    }
    vec_deinit(&paths);
    return best;
}

static bool remove_worse(struct store_update *update, struct source_name name, const char *kept, struct part_rank rank,
                         struct arena *arena, struct error *err) {
    str_list paths = {0};
    layout_list_parts_of(update->store, name, arena, &paths);
    bool is_safe = true;
    vec_for (path, &paths) {
        struct rival rival = strcmp(path->data, kept) == 0 ? (struct rival){0} : examine(arena, *path);
        bool is_worse = rival.is_damaged || (rival.rank.quality && part_rank_is_better(rank, rival.rank));
        if (is_worse && is_safe && (is_safe = store_sync(update, err)))
            unlink(path->data);
    }
    vec_deinit(&paths);
    return is_safe;
}

bool store_put_part(struct store_update *update, struct source_name name, struct str part, struct arena *arena,
                    const char **kept, bool *is_new, struct error *err) {
    struct part_file file;
    struct part_rank rank = {0};
    if (part_file_init_bytes(&file, "the new part", part, err))
        rank = part_rank_of(arena, &file.header);
    part_file_deinit(&file);
    if (!rank.quality)
        return false;
    *kept = store_find_as_good(update->store, name, rank, arena);
    *is_new = !*kept;
    if (*is_new) {
        *kept = layout_part_path(arena, update->store, name, part);
        if (!put_file(arena, *kept, part, WRITE_SYNCED, err))
            return false;
        note_unsynced(update, path_directory(str_from(*kept)));
    }
    return remove_worse(update, name, *kept, rank, arena, err);
}

bool store_put_link(struct store_update *update, enum link_kind kind, struct str key, struct source_name name,
                    struct str text, struct error *err) {
    struct arena arena = {0};
    const char *path = layout_link_path(&arena, layout_link_directory(&arena, update->store, kind, key), name, text);
    struct mapped_file old;
    bool is_there = mapped_file_init(&old, path, err) && str_equal(old.bytes, text);
    mapped_file_deinit(&old);
    if (!is_there && (is_there = put_file(&arena, path, text, WRITE_CACHED, err)))
        note_unsynced(update, str_from(path));
    arena_deinit(&arena);
    return is_there;
}

// When in doubt it does: a directory that cannot be listed may well hold the part.
static bool leads_to_part(const char *store, struct source_name name, struct arena *arena) {
    str_list parts = {0};
    layout_list_parts_of(store, name, arena, &parts);
    bool is_found = parts.count > 0;
    vec_deinit(&parts);
    return is_found || (access(layout_entry_directory(arena, store, name.entry), R_OK) != 0 && errno != ENOENT);
}

// An adder that has just put the part back may have seen the link and left it alone. So the link is restored if the
// part is there after all. Whichever of the two looks last sees what the other did.
static void sweep_link(const char *store, struct str path, struct arena *arena) {
    struct source_name name;
    struct mapped_file link;
    struct error ignored;
    if (!layout_parse_link(path, &name) || leads_to_part(store, name, arena) ||
        !mapped_file_init(&link, path.data, &ignored))
        return;
    struct str text = str_copy(arena, link.bytes);
    mapped_file_deinit(&link);
    if (unlink(path.data) == 0 && leads_to_part(store, name, arena))
        put_file(arena, path.data, text, WRITE_SYNCED, &ignored);
}

static bool is_abandoned(struct str path) {
    struct stat status;
    return str_starts_with(path_base_name(path), STR(ATOMIC_FILE_PREFIX)) && lstat(path.data, &status) == 0 &&
           status.st_mtime < time(NULL) - ABANDONED_SECONDS;
}

static void sweep_directory(const char *store, const char *directory) {
    struct arena arena = {0};
    str_list paths = {0};
    layout_list(directory, &arena, &paths);
    vec_for (path, &paths) {
        if (is_abandoned(*path))
            unlink(path->data);
        else
            sweep_link(store, *path, &arena);
    }
    rmdir(directory);
    vec_deinit(&paths);
    arena_deinit(&arena);
}

void store_sweep(const char *store) {
    struct arena arena = {0};
    str_list directories = {0};
    layout_list_entry_directories(store, &arena, &directories);
    layout_list_link_directories(store, &arena, &directories);
    vec_for (directory, &directories)
        sweep_directory(store, directory->data);
    vec_deinit(&directories);
    arena_deinit(&arena);
}
