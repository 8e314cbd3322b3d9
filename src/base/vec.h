// base/vec.h: a growing array of any type. A zeroed one is empty and ready; growing moves the items.
// The macros evaluate `vec` more than once.
#pragma once

#include <stdlib.h>

#include "base/memory.h"

#define VEC(type)               \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

// Makes room for `more` items after the last.
#define vec_reserve(vec, more)                                                                                    \
    ((vec)->capacity - (vec)->count < (size_t)(more)                                                              \
         ? (void)((vec)->capacity = 2 * (vec)->count + (size_t)(more) + 7,                                        \
                  (vec)->items = memory_resize((vec)->items, (vec)->capacity, sizeof(__typeof__(*(vec)->items)))) \
         : (void)0)

#define vec_push(vec, ...) (vec_reserve(vec, 1), (vec)->items[(vec)->count] = (__VA_ARGS__), (void)(vec)->count++)

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

// Points `item` at each item in turn. The loop's body must not grow the vector.
#define vec_for(item, vec)                                                                                       \
    for (__typeof__(*(vec)->items) *(item) = (vec)->items; (vec)->count && (item) < (vec)->items + (vec)->count; \
         (item)++)

#define vec_sort(vec, compare) \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), compare) : (void)0)

#define vec_deinit(vec) (free((vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))

// -1, 0 or 1, for comparison functions.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
