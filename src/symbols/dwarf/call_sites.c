#include "symbols/dwarf/call_sites.h"

#include "base/limits.h"
#include "symbols/dwarf/ranges.h"

enum { DEEPEST_NESTING = 4 * LIMIT_INLINE_DEPTH };

struct walk {
    struct unit *unit;
    struct spans wanted;
    span_list ranges, within;  // Of the current function: all of its code, and what is wanted of it.
    struct frame_table *out;
};

static void read_calls(struct walk *walk, struct entry parent, size_t nesting) {
    struct entry child = nesting < DEEPEST_NESTING ? entry_first_child(walk->unit, parent) : (struct entry){0};
    for (bool more = child.die; more; more = entry_advance(walk->unit, &child)) {
        uint64_t end;
        if (child.shape->kind == ENTRY_INLINED_CALL || child.shape->kind == ENTRY_BLOCK)
            read_calls(walk, child, nesting + 1);
        else if (child.shape->kind == ENTRY_CALL_SITE && entry_address(walk->unit, child, FIELD_LOW_PC, &end) &&
                 spans_find(spans_of(&walk->within), end - 1))
            vec_push(&walk->out->rows, (struct row){end - 1, end, NO_SCOPE});
    }
    entry_release(child);
}

static void read_function(struct walk *walk, struct entry function) {
    walk->ranges.count = walk->within.count = 0;
    entry_read_ranges(walk->unit, function, &walk->ranges);
    vec_for (range, &walk->ranges)
        span_list_add_clipped(&walk->within, *range, walk->wanted);
    span_list_flatten(&walk->within);
    if (walk->within.count)
        read_calls(walk, function, 0);
}

static void read_functions(struct walk *walk, struct entry parent, size_t nesting) {
    struct entry child = nesting < DEEPEST_NESTING ? entry_first_child(walk->unit, parent) : (struct entry){0};
    for (bool more = child.die; more; more = entry_advance(walk->unit, &child)) {
        if (child.shape->kind == ENTRY_NAMESPACE)
            read_functions(walk, child, nesting + 1);
        else if (child.shape->kind == ENTRY_FUNCTION && entry_has_code(child))
            read_function(walk, child);
    }
    entry_release(child);
}

void unit_read_call_sites(struct unit *unit, struct spans wanted, struct frame_table *out) {
    struct walk walk = {.unit = unit, .wanted = wanted, .out = out};
    read_functions(&walk, unit->root, 0);
    vec_deinit(&walk.ranges);
    vec_deinit(&walk.within);
}
