// base/memory.h: heap allocation that cannot fail, and arenas for what shares one lifetime.
// When memory runs out the process prints a message and exits with status 1. In a worker that
// costs one job. Check a count read from a file against the file's size before allocating for it.
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { HUGE_PAGE = 2 << 20 };

_Noreturn void memory_exhausted(void);

// Has malloc() keep what is freed, in huge pages where the system offers them. A run is short, and else a quarter
// of it goes to page faults. Call it first thing.
void memory_tune_heap(void);

// `count` zeroed items, to be released with free(). Never NULL.
void *memory_zeroed(size_t count, size_t item_size);
// As realloc(), for `count` items. Never NULL.
void *memory_resize(void *memory, size_t count, size_t item_size);

// A zeroed arena is empty and ready. What it hands out never moves, and lives until arena_deinit().
struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left, total;
};

// `count` zeroed items, aligned for any of psym's types. Never NULL.
void *arena_alloc(struct arena *arena, size_t count, size_t item_size);
// A copy of `size` bytes, with a NUL after them.
void *arena_copy(struct arena *arena, const void *data, size_t size);
void arena_deinit(struct arena *arena);
