#include "base/walk.h"

#include <dirent.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/string_pool.h"

enum { MOST_SYMLINKS = 40 };

const char *path_resolve_in_root(struct arena *arena, const char *root, struct str path) {
    struct str resolved = str_copy(arena, str_from(root));
    size_t root_size = resolved.size;
    for (int hops = 0; path.size;) {
        struct str name = str_split(&path, '/');
        if (str_equal(name, STR("..")) && resolved.size > root_size)
            resolved = str_copy(arena, str_take(resolved, (size_t)(strrchr(resolved.data, '/') - resolved.data)));
        if (!name.size || str_equal(name, STR(".")) || str_equal(name, STR("..")))
            continue;
        struct str next = str_format(arena, "%s/%.*s", resolved.data, STR_ARG(name));
        char target[PATH_MAX];
        ssize_t size = readlink(next.data, target, sizeof target);
        if (size < 0 ? access(next.data, F_OK) != 0 : ++hops > MOST_SYMLINKS)
            return NULL;
        if (size < 0) {
            resolved = next;
            continue;
        }
        path = str_format(arena, "%.*s/%.*s", (int)size, target, STR_ARG(path));
        if (target[0] == '/')
            resolved = str_copy(arena, str_take(resolved, root_size));
    }
    return resolved.data;
}

struct walk {
    const char *sysroot;
    struct arena *arena;
    struct string_pool entered;  // The device and inode of each directory.
    str_list directories;        // Those still to list start at `next`.
    size_t next;
    str_list *files;
};

// The kernel's own file systems hold no binaries, and reading some of their files has effects.
static bool holds_real_files(const char *directory) {
    struct statfs system;
    return statfs(directory, &system) == 0 && system.f_type != PROC_SUPER_MAGIC && system.f_type != SYSFS_MAGIC &&
           system.f_type != DEBUGFS_MAGIC && system.f_type != TRACEFS_MAGIC;
}

static void add_path(struct walk *walk, struct str path) {
    struct stat status;
    if (stat(path.data, &status))
        return;
    if (S_ISREG(status.st_mode))
        vec_push(walk->files, path);
    uint64_t key[] = {status.st_dev, status.st_ino};
    size_t next = string_pool_count(&walk->entered);
    if (S_ISDIR(status.st_mode) && holds_real_files(path.data) &&
        string_pool_add(&walk->entered, (struct str){(const char *)key, sizeof key}) == next)
        vec_push(&walk->directories, path);
}

static void add_entry(struct walk *walk, struct str directory, const struct dirent *entry) {
    if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
        return;
    str_trim_suffix(&directory, STR("/"));
    struct str path = str_format(walk->arena, "%.*s/%s", STR_ARG(directory), entry->d_name), inside = path;
    if (entry->d_type == DT_REG) {
        vec_push(walk->files, path);
        return;
    }
    if (walk->sysroot && str_trim_prefix(&inside, str_from(walk->sysroot)) && str_starts_with(inside, STR("/")))
        path = str_from(path_resolve_in_root(walk->arena, walk->sysroot, inside));
    if (path.size)
        add_path(walk, path);
}

static int compare_entries(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static void run_walk(struct walk walk, const char *root, size_t most_directories) {
    add_path(&walk, str_copy(walk.arena, str_from(root)));
    while (walk.next < walk.directories.count && walk.next < most_directories) {
        struct str directory = walk.directories.items[walk.next++];
        struct dirent **entries = NULL;
        int count = scandir(directory.data, &entries, NULL, compare_entries);
        for (int i = 0; i < count; i++) {
            add_entry(&walk, directory, entries[i]);
            free(entries[i]);
        }
        free(entries);
    }
    string_pool_deinit(&walk.entered);
    vec_deinit(&walk.directories);
}

void walk_files(const char *root, const char *sysroot, struct arena *arena, str_list *out) {
    run_walk((struct walk){.sysroot = sysroot, .arena = arena, .files = out}, root, SIZE_MAX);
}

void list_files(const char *directory, struct arena *arena, str_list *out) {
    run_walk((struct walk){.arena = arena, .files = out}, directory, 1);
}
