// base/span.h: ranges of addresses, each with a number that says what it stands for.
// Units, scopes, line sequences, symbols and mappings can all overlap. span_list_flatten() is the one place
// that decides who owns an address.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

struct span {
    uint64_t start, end;  // The end is excluded.
    uint64_t value;
};

typedef VEC(struct span) span_list;

// A borrowed run of spans that is flat: sorted, with none empty and no two overlapping.
struct spans {
    const struct span *items;
    size_t count;
};

static inline struct spans spans_of(const span_list *flat) {
    return (struct spans){flat->items, flat->count};
}

// Sorts by start. Spans with equal starts keep their order.
void span_list_sort(span_list *list);
// Makes the list flat. Where spans overlap, the one with the lowest value wins.
void span_list_flatten(span_list *list);

// The index of the first span that ends after `address`, or `count` if there is none.
static inline size_t spans_seek(struct spans spans, uint64_t address) {
    size_t low = 0;
    for (size_t left = spans.count; left;) {
        size_t half = left / 2;
        bool before = spans.items[low + half].end <= address;
        low = before ? low + left - half : low;
        left = half;
    }
    return low;
}

// The span that holds `address`, or NULL.
static inline const struct span *spans_find(struct spans spans, uint64_t address) {
    size_t index = spans_seek(spans, address);
    return index < spans.count && spans.items[index].start <= address ? &spans.items[index] : NULL;
}

// The first start after `address`, or `limit` if that is lower.
static inline uint64_t spans_next_start(struct spans spans, uint64_t address, uint64_t limit) {
    size_t index = spans_seek(spans, address);
    index += index < spans.count && spans.items[index].start <= address;
    return index < spans.count && spans.items[index].start < limit ? spans.items[index].start : limit;
}

// Appends the parts of `range` that lie in `within`, with the value of `range`. `within` must not borrow from `out`.
void span_list_add_clipped(span_list *out, struct span range, struct spans within);
