#include "base/span.h"

#include <string.h>

enum { FEW_SPANS = 48, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static void insertion_sort(span_list *list) {
    for (size_t i = 1; i < list->count; i++) {
        struct span moved = list->items[i];
        size_t at = i;
        for (; at && list->items[at - 1].start > moved.start; at--)
            list->items[at] = list->items[at - 1];
        list->items[at] = moved;
    }
}

// A radix sort over the bytes in which the starts differ. qsort() takes five times as long on a symbol table.
static void radix_sort(span_list *list, uint64_t differing_bits) {
    struct span *from = list->items, *to = memory_resize(NULL, list->count, sizeof *to);
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((differing_bits >> shift) % DIGITS == 0)
            continue;
        size_t next[DIGITS + 1] = {0};
        for (size_t i = 0; i < list->count; i++)
            next[(from[i].start >> shift) % DIGITS + 1]++;
        for (size_t digit = 0; digit < DIGITS; digit++)
            next[digit + 1] += next[digit];
        for (size_t i = 0; i < list->count; i++)
            to[next[(from[i].start >> shift) % DIGITS]++] = from[i];
        struct span *sorted = to;
        to = from;
        from = sorted;
    }
    free(to);
    list->items = from;
    list->capacity = list->count;
}

void span_list_sort(span_list *list) {
    uint64_t differing_bits = 0;
    bool sorted = true;
    for (size_t i = 1; i < list->count; i++) {
        differing_bits |= list->items[i].start ^ list->items[0].start;
        sorted &= list->items[i - 1].start <= list->items[i].start;
    }
    if (sorted)
        return;
    if (list->count <= FEW_SPANS)
        insertion_sort(list);
    else
        radix_sort(list, differing_bits);
}

// The spans that have started form a heap, with the lowest value on top.
static void heap_push(span_list *heap, struct span span) {
    vec_push(heap, span);
    size_t at = heap->count - 1;
    for (; at && heap->items[(at - 1) / 2].value > span.value; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = span;
}

static void heap_pop(span_list *heap) {
    struct span moved = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        if (child + 1 < heap->count && heap->items[child + 1].value < heap->items[child].value)
            child++;
        if (moved.value <= heap->items[child].value)
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = moved;
}

static bool is_flat(const span_list *sorted) {
    uint64_t end = 0;
    vec_for (span, sorted) {
        if (span->start < end || span->end <= span->start)
            return false;
        end = span->end;
    }
    return true;
}

void span_list_flatten(span_list *list) {
    span_list_sort(list);
    if (is_flat(list))
        return;
    span_list flat = {0}, started = {0};
    vec_reserve(&flat, list->count);
    uint64_t at = 0;
    for (size_t next = 0; next < list->count || started.count;) {
        if (!started.count)
            at = list->items[next].start;
        for (; next < list->count && list->items[next].start <= at; next++)
            heap_push(&started, list->items[next]);
        while (started.count && started.items[0].end <= at)
            heap_pop(&started);
        if (!started.count)
            continue;
        struct span piece = {at, started.items[0].end, started.items[0].value};
        if (next < list->count && list->items[next].start < piece.end)
            piece.end = list->items[next].start;
        if (flat.count && vec_last(&flat)->end == at && vec_last(&flat)->value == piece.value)
            vec_last(&flat)->end = piece.end;
        else
            vec_push(&flat, piece);
        at = piece.end;
    }
    vec_deinit(&started);
    vec_deinit(list);
    *list = flat;
}

void span_list_add_clipped(span_list *out, struct span range, struct spans within) {
    if (range.end <= range.start)
        return;
    for (size_t i = spans_seek(within, range.start); i < within.count && within.items[i].start < range.end; i++) {
        const struct span *limit = &within.items[i];
        vec_push(out, (struct span){range.start > limit->start ? range.start : limit->start,
                                    range.end < limit->end ? range.end : limit->end, range.value});
    }
}
