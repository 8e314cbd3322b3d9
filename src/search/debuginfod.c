#include "search/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "base/progress.h"

// These follow <elfutils/debuginfod.h>, so that building psym does not need that header.
typedef int find_function(void *client, const unsigned char *build_id, int size, char **path);
typedef int progress_function(void *client, long done, long total);

struct debuginfod_library {
    pid_t owner;
    void *client;
    find_function *find[2];
    void (*end)(void *client);
};

static long downloaded = -1;

static int show_progress(void *client, long done, long total) {
    (void)client;
    if (downloaded < 0 && total > 0) {
        progress_begin("downloading from debuginfod", (uint64_t)total);
        downloaded = 0;
    }
    if (downloaded >= 0 && done > downloaded) {
        progress_advance((uint64_t)(done - downloaded));
        downloaded = done;
    }
    return 0;
}

static void *open_library(struct error *err) {
#ifdef PSYM_STATIC
    error_set(err, "this statically linked psym cannot use debuginfod");
    return NULL;
#else
    void *handle = dlopen("libdebuginfod.so.1", RTLD_NOW);
    if (!handle)
        error_set(err, "--debuginfod needs libdebuginfod: %s", dlerror());
    return handle;
#endif
}

static bool load(struct debuginfod *debuginfod, struct error *err) {
    void *handle = open_library(err);
    if (!handle)
        return false;
    void *(*begin)(void) = (void *(*)(void))dlsym(handle, "debuginfod_begin");
    void (*set_progress)(void *, progress_function *) =
        (void (*)(void *, progress_function *))dlsym(handle, "debuginfod_set_progressfn");
    struct debuginfod_library library = {.find = {(find_function *)dlsym(handle, "debuginfod_find_debuginfo"),
                                                  (find_function *)dlsym(handle, "debuginfod_find_executable")},
                                         .end = (void (*)(void *))dlsym(handle, "debuginfod_end")};
    if (begin && set_progress && library.find[0] && library.find[1] && library.end)
        library.client = begin();
    if (!library.client)
        return error_set(err, "libdebuginfod could not be started");
    library.owner = getpid();
    set_progress(library.client, show_progress);
    debuginfod->library = memory_zeroed(1, sizeof library);
    *debuginfod->library = library;
    return true;
}

const char *debuginfod_fetch(struct debuginfod *debuginfod, enum debuginfod_file file, struct str build_id,
                             struct arena *arena, struct error *err) {
    err->text[0] = '\0';
    if (debuginfod->library && debuginfod->library->owner != getpid())
        debuginfod->library = NULL;  // A worker must not share its parent's connections.
    debuginfod->has_failed = debuginfod->has_failed || (!debuginfod->library && !load(debuginfod, err));
    if (debuginfod->has_failed)
        return NULL;
    char *path = NULL;
    int result = debuginfod->library->find[file](debuginfod->library->client, (const unsigned char *)build_id.data,
                                                 (int)build_id.size, &path);
    if (downloaded >= 0)
        progress_end();
    downloaded = -1;
    if (result >= 0) {
        close(result);
        const char *copy = str_copy(arena, str_from(path)).data;
        free(path);
        return copy;
    }
    if (result == -ENOSYS)
        error_set(err, "--debuginfod needs a server in DEBUGINFOD_URLS");
    else if (result != -ENOENT)
        error_set(err, "debuginfod: %s", strerror(-result));
    // Waiting for a dead server once is enough.
    debuginfod->has_failed =
        result == -ENOSYS || result == -ETIME || result == -ECONNREFUSED || result == -EHOSTUNREACH;
    return NULL;
}

void debuginfod_deinit(struct debuginfod *debuginfod) {
    if (debuginfod->library)
        debuginfod->library->end(debuginfod->library->client);
    free(debuginfod->library);
}
