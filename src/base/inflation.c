#include "base/inflation.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"

enum { POLL_MICROSECONDS = 200 };

struct inflation {
    enum compression format;
    struct str input;
    char *out;
    size_t size;

    pthread_t thread;
    pthread_mutex_t may_clean_up;  // The owner holds it until inflation_finish().
    atomic_size_t filled;
    atomic_bool has_ended;
    bool is_whole;
    struct error err;
};

static void note_step(void *context, size_t filled) {
    atomic_store(&((struct inflation *)context)->filled, filled);
}

static void wait_at_end(void *context) {
    struct inflation *inflation = context;
    atomic_store(&inflation->has_ended, true);
    pthread_mutex_lock(&inflation->may_clean_up);
    pthread_mutex_unlock(&inflation->may_clean_up);
}

static void *run(void *context) {
    struct inflation *inflation = context;
    struct decoder_watcher watcher = {inflation, note_step, wait_at_end};
    inflation->is_whole = decompress_watched(inflation->format, inflation->input, inflation->out, inflation->size,
                                             &watcher, &inflation->err);
    return NULL;
}

struct inflation *inflation_start(enum compression format, struct str input, char *out, size_t size) {
    struct inflation *inflation = memory_zeroed(1, sizeof *inflation);
    *inflation = (struct inflation){format, input, out, size, .may_clean_up = PTHREAD_MUTEX_INITIALIZER};
    pthread_mutex_lock(&inflation->may_clean_up);
    if (pthread_create(&inflation->thread, NULL, run, inflation) == 0)
        return inflation;
    free(inflation);
    return NULL;
}

bool inflation_await(struct inflation *inflation, size_t size) {
    for (; !atomic_load(&inflation->has_ended); usleep(POLL_MICROSECONDS))
        if (atomic_load(&inflation->filled) >= size)
            return true;
    return false;
}

bool inflation_finish(struct inflation *inflation, struct error *err) {
    pthread_mutex_unlock(&inflation->may_clean_up);
    pthread_join(inflation->thread, NULL);
    bool is_whole = inflation->is_whole || error_set(err, "%s", inflation->err.text);
    free(inflation);
    return is_whole;
}
