#include "base/memory.h"

#include <malloc.h>
#include <sanitizer/asan_interface.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNMENT = 8, SMALLEST_BLOCK = 2048, LARGEST_SHARED_BLOCK = 4 << 20 };

enum { PAGE = 4096, HEAP_STEP = 128 << 20, LARGEST_ON_HEAP = 32 << 20, SMALL_RUN = 1 << 20 };

struct arena_block {
    struct arena_block *previous;
    char bytes[];
};

_Noreturn void memory_exhausted(void) {
    fputs("psym: out of memory\n", stderr);
    exit(1);
}

void memory_tune_heap(void) {
    mallopt(M_TOP_PAD, HEAP_STEP);
    mallopt(M_TRIM_THRESHOLD, 2 * HEAP_STEP);
    mallopt(M_MMAP_THRESHOLD, LARGEST_ON_HEAP);
    mallopt(M_ARENA_MAX, 1);
    char *before = sbrk(0);
    void *volatile first_step = malloc(SMALL_RUN);
    char *start = before + SMALL_RUN - (uintptr_t)before % SMALL_RUN, *end = sbrk(0);
    if (end > start)
        madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
    free(first_step);
}

static size_t total_size(size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > PTRDIFF_MAX / 2)
        memory_exhausted();
    return size ? size : 1;
}

void *memory_zeroed(size_t count, size_t item_size) {
    void *memory = calloc(1, total_size(count, item_size));
    if (!memory)
        memory_exhausted();
    return memory;
}

void *memory_resize(void *memory, size_t count, size_t item_size) {
    size_t size = total_size(count, item_size);
    memory = realloc(memory, size);
    if (!memory)
        memory_exhausted();
    // So large a block is a mapping of its own, outside the heap.
    size_t into_page = (uintptr_t)memory % PAGE;
    if (size >= LARGEST_ON_HEAP)
        madvise((char *)memory - into_page, malloc_usable_size(memory) + into_page, MADV_HUGEPAGE);
    return memory;
}

static void add_block(struct arena *arena, size_t needed) {
    size_t size = arena->total < LARGEST_SHARED_BLOCK ? arena->total + SMALLEST_BLOCK : LARGEST_SHARED_BLOCK;
    if (size < needed)
        size = needed;
    struct arena_block *block = memory_zeroed(1, sizeof *block + size);
    block->previous = arena->blocks;
    *arena = (struct arena){.blocks = block, .next = block->bytes, .left = size, .total = arena->total + size};
    ASAN_POISON_MEMORY_REGION(block->bytes, size);
}

void *arena_alloc(struct arena *arena, size_t count, size_t item_size) {
    size_t size = total_size(count, item_size);
    size_t padded = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (padded > arena->left)
        add_block(arena, padded);
    void *memory = arena->next;
    arena->next += padded;
    arena->left -= padded;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *arena_copy(struct arena *arena, const void *data, size_t size) {
    void *copy = arena_alloc(arena, size + 1, 1);
    return size ? memcpy(copy, data, size) : copy;
}

void arena_deinit(struct arena *arena) {
    for (struct arena_block *block = arena->blocks, *previous; block; block = previous) {
        previous = block->previous;
        free(block);
    }
    *arena = (struct arena){0};
}
