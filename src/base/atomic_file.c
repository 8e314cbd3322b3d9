#include "base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"

enum { MOST_SYMLINKS = 40 };

static bool close_after(int descriptor, bool succeeded) {
    int cause = errno;
    if (close(descriptor) && succeeded)
        return false;
    errno = cause;
    return succeeded;
}

// O_APPEND, because /dev/stdout may be a log that the shell opened with `>>`.
static bool write_in_place(const char *path, struct str bytes) {
    int descriptor = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    return descriptor >= 0 && close_after(descriptor, file_write_all(descriptor, bytes));
}

// The file that `path` finally names, which need not exist. NULL if that is an open descriptor, as with /dev/stdout.
static const char *follow_symlinks(struct arena *arena, const char *path) {
    char target[PATH_MAX];
    ssize_t size;
    for (int hops = 0; hops < MOST_SYMLINKS && (size = readlink(path, target, sizeof target - 1)) > 0; hops++) {
        const char *directory = str_copy(arena, path_directory(str_from(path))).data;
        struct statfs system;
        if (statfs(directory, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
            return NULL;
        target[size] = '\0';
        path = target[0] == '/' ? str_copy(arena, str_from(target)).data
                                : str_format(arena, "%s/%s", directory, target).data;
    }
    return path;
}

static mode_t new_file_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static bool replace(struct arena *arena, const char *path, struct str bytes, mode_t mode, enum durability durability) {
    const char *directory = str_copy(arena, path_directory(str_from(path))).data;
    char *temporary = (char *)str_format(arena, "%s/" ATOMIC_FILE_PREFIX "XXXXXX", directory).data;
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0)
        return false;
    fchmod(descriptor, mode);  // Bucket mounts and FAT have no modes, which is no reason to fail.
    bool written = file_write_all(descriptor, bytes) && (durability == WRITE_CACHED || fsync(descriptor) == 0);
    if (close_after(descriptor, written) && rename(temporary, path) == 0)
        return true;
    int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}

static bool write_to_path(struct arena *arena, const char *path, struct str bytes, enum durability durability) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && errno != ENOENT)
        return false;
    const char *target = follow_symlinks(arena, path);
    if (!target || (exists && !S_ISREG(old.st_mode)))
        return write_in_place(path, bytes);

    // A signal waits until the temporary file has been renamed or removed.
    sigset_t held, before;
    sigfillset(&held);
    sigdelset(&held, SIGBUS);
    sigprocmask(SIG_BLOCK, &held, &before);
    bool replaced = replace(arena, target, bytes, exists ? old.st_mode & 0777 : new_file_mode(), durability);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return replaced;
}

bool atomic_file_write(const char *path, struct str bytes, enum durability durability, struct error *err) {
    if (strcmp(path, "-") == 0)
        return file_write_all(STDOUT_FILENO, bytes) || error_from_errno(err, "writing to standard output");
    struct arena arena = {0};
    bool written = write_to_path(&arena, path, bytes, durability) || error_from_errno(err, path);
    arena_deinit(&arena);
    return written || error_prefix(err, "cannot write");
}

bool directory_create(const char *path, struct error *err) {
    if (mkdir(path, 0777) == 0)
        return true;
    struct stat status;
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) || error_set(err, "%s: not a directory", path);
    struct arena arena = {0};
    const char *parent = str_copy(&arena, path_directory(str_from(path))).data;
    bool created = (strcmp(parent, path) == 0 || directory_create(parent, err)) &&
                   (mkdir(path, 0777) == 0 || errno == EEXIST || error_from_errno(err, path));
    arena_deinit(&arena);
    return created;
}
