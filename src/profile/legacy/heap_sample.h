// profile/legacy/heap_sample.h: what the heap profiles of gperftools and jemalloc share: four counts for each stack,
// of which a sampling allocator saw only a part.
#pragma once

#include "profile/legacy/lines.h"

struct heap_amount {
    int64_t objects, bytes;
};

struct heap_counts {
    struct heap_amount in_use, allocated;
};

// Takes "OBJECTS: BYTES [OBJECTS: BYTES]".
bool heap_scan_counts(struct str *rest, struct heap_counts *out);

// Ready once `builder.profile` and the fields of the header are set.
struct heap_reader {
    struct builder builder;
    struct heap_counts totals;  // From the header.
    int64_t period;             // The mean number of bytes between samples.
    bool is_sampled;

    bool has_allocated;  // The profile gets four columns instead of two.
    uint32_t size_label;
    int64_t bytes_in_use;  // In the samples so far.
};

// Sets the profile's sample types, period and the frames to drop.
void heap_begin(struct heap_reader *reader, struct str drop_frames);
// Adds the builder's stack with these counts, scaled up to what the program really allocated.
bool heap_add_sample(struct heap_reader *reader, const struct heap_counts *counts, struct error *err);
// Reads the memory map. Fails if `input` was plainly cut off before it.
bool heap_end(struct heap_reader *reader, struct str input, struct lines *lines, struct error *err);

// pprof's drop_frames for heap profiles.
#define DROP_ALLOCATORS                                                                                        \
    "calloc|cfree|malloc|free|memalign|do_memalign|(__)?posix_memalign|pvalloc|valloc|realloc|tcmalloc::.*|"   \
    "tc_calloc|tc_cfree|tc_malloc|tc_free|tc_memalign|tc_posix_memalign|tc_pvalloc|tc_valloc|tc_realloc|"      \
    "tc_new|tc_delete|tc_newarray|tc_deletearray|tc_new_nothrow|tc_newarray_nothrow|"                          \
    "malloc_zone_malloc|malloc_zone_calloc|malloc_zone_valloc|malloc_zone_realloc|malloc_zone_memalign|"       \
    "malloc_zone_free|runtime\\..*|BaseArena::.*|(::)?do_malloc_no_errno|(::)?do_malloc_pages|(::)?do_malloc|" \
    "DoSampledAllocation|MallocedMemBlock::MallocedMemBlock|_M_allocate|__builtin_(vec_)?delete|"              \
    "__builtin_(vec_)?new|__gnu_cxx::new_allocator::allocate|__libc_malloc|__malloc_alloc_template::allocate|" \
    "allocate|cpp_alloc|operator new(\\[\\])?|simple_alloc::allocate"
