// Whether one function can lead to another without a frame between them showing in the stack.
#include "placement/site.h"

enum { MOST_STEPS = 3, MOST_FUNCTIONS = 64, LARGEST_FUNCTION = 1 << 16 };

struct exploration {
    const struct binary *binary;
    const struct function_symbol *goal;
    struct function_symbol found[MOST_FUNCTIONS];
    size_t count;
};

static bool is_found(const struct exploration *e, uint64_t address) {
    for (size_t i = 0; i < e->count; i++)
        if (e->found[i].start <= address && address < e->found[i].end)
            return true;
    return false;
}

// True also where it cannot be told: through a pointer or a stub, or with too much to look through.
static bool follow(struct exploration *e, const struct branch *branch) {
    struct function_symbol next;
    if (branch->kind == BRANCH_INDIRECT_CALL)
        return true;
    if (is_found(e, branch->target))
        return false;
    if (!binary_function_at(e->binary, branch->target, &next))
        return !binary_has_all_symbols(e->binary);
    if (next.is_stub || next.entry == e->goal->entry || e->count == MOST_FUNCTIONS)
        return true;
    e->found[e->count++] = next;
    return false;
}

bool may_reach(const struct binary *binary, const struct function_symbol *from, const struct function_symbol *to) {
    struct exploration e = {binary, to, {*from}, 1};
    branch_list branches = {0};
    bool reaches = from->entry == to->entry;
    for (size_t step = 0, next = 0; step < MOST_STEPS && !reaches; step++) {
        for (size_t end = e.count; next < end && !reaches; next++) {
            reaches = e.found[next].end - e.found[next].start > LARGEST_FUNCTION;
            if (!reaches)
                binary_read_branches(binary, e.found[next].start + 1, e.found[next].end, &branches);
            for (size_t i = 0; i < branches.count && !reaches; i++)
                reaches = follow(&e, &branches.items[i]);
        }
    }
    vec_deinit(&branches);
    return reaches;
}
