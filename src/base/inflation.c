#include "base/inflation.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"

enum { POLL_MICROSECONDS = 200 };

struct inflation {
    enum compression format;
    struct str input;
    char *out;
    size_t size;
    size_t prepared;  // The pages up to here exist.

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
    if (pthread_create(&inflation->thread, NULL, run, inflation) == 0) {
        madvise(out, size, MADV_DONTFORK);  // The thread would have to copy each page that it shares with a child.
        return inflation;
    }
    free(inflation);
    return NULL;
}

static size_t round_to_page(const struct inflation *inflation, size_t size) {
    size_t rounded = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    return rounded < inflation->size ? rounded : inflation->size;
}

// Fresh pages can take half of the thread's time in a virtual machine. So whoever waits fetches them, a little ahead.
static void prepare_page(struct inflation *inflation, size_t filled) {
    size_t ahead = round_to_page(inflation, filled + 3 * (size_t)HUGE_PAGE);
    size_t start = inflation->prepared > ahead ? inflation->prepared : ahead;
    inflation->prepared = round_to_page(inflation, start + 1);
    if (start == inflation->size || madvise(inflation->out + start, inflation->prepared - start, MADV_POPULATE_WRITE))
        usleep(POLL_MICROSECONDS);
}

bool inflation_await(struct inflation *inflation, size_t size) {
    for (size_t filled; !atomic_load(&inflation->has_ended); prepare_page(inflation, filled)) {
        filled = atomic_load(&inflation->filled);
        if (filled >= size)
            return madvise(inflation->out, round_to_page(inflation, size), MADV_DOFORK) == 0;
    }
    return false;
}

bool inflation_finish(struct inflation *inflation, struct error *err) {
    inflation_await(inflation, SIZE_MAX);
    pthread_mutex_unlock(&inflation->may_clean_up);
    pthread_join(inflation->thread, NULL);
    if (madvise(inflation->out, inflation->size, MADV_DOFORK))
        memory_exhausted();
    bool is_whole = inflation->is_whole || error_set(err, "%s", inflation->err.text);
    free(inflation);
    return is_whole;
}
