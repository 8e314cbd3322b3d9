#include "symbols/dwarf/unit_jobs.h"

#include "base/workers.h"

// Each piece of a unit steps through all its entries again, which only pays for many addresses.
enum { FEWEST_ADDRESSES_IN_PIECE = 1024 };

void unit_jobs_plan(struct unit_jobs *plan, struct spans owners, struct spans wanted, const struct hash_map *skipped) {
    span_list by_address = {0}, by_unit = {0};
    for (size_t i = 0; i < owners.count; i++)
        span_list_add_clipped(&by_address, owners.items[i], wanted);
    for (size_t i = 0; i < by_address.count; i++)
        if (hash_map_get(skipped, by_address.items[i].value) == HASH_MAP_ABSENT)
            vec_push(&by_unit, (struct span){.start = by_address.items[i].value, .value = i});
    span_list_sort(&by_unit);
    vec_reserve(&plan->pieces, by_unit.count);
    vec_for (piece, &by_unit) {
        vec_push(&plan->pieces, by_address.items[piece->value]);
        if (!plan->jobs.count || vec_last(&plan->jobs)->offset != piece->start)
            vec_push(&plan->jobs, (struct unit_job){.offset = piece->start, .wanted.items = vec_last(&plan->pieces)});
        vec_last(&plan->jobs)->wanted.count++;
    }
    vec_deinit(&by_address);
    vec_deinit(&by_unit);
}

static int compare_largest_first(const void *left, const void *right) {
    const struct unit_job *a = left, *b = right;
    return a->size != b->size ? COMPARE(b->size, a->size) : COMPARE(a->wanted.items, b->wanted.items);
}

static void split_job(struct unit_jobs *plan, size_t index, size_t pieces) {
    for (; pieces > 1; pieces--) {
        struct unit_job piece = plan->jobs.items[index];
        piece.wanted.count /= pieces;
        plan->jobs.items[index].wanted.items += piece.wanted.count;
        plan->jobs.items[index].wanted.count -= piece.wanted.count;
        vec_push(&plan->jobs, piece);
    }
}

void unit_jobs_balance(struct unit_jobs *plan, const struct dwarf_file *file, bool may_split) {
    for (size_t i = 0, count = plan->jobs.count; i < count; i++) {
        struct unit_job *job = &plan->jobs.items[i];
        struct unit_header header;
        job->size = unit_read_header(file, job->offset, &header) ? header.end - job->offset : 0;
        size_t shares = (job->wanted.count * workers_count() + plan->pieces.count * 3 / 4) / plan->pieces.count;
        size_t most = job->wanted.count / FEWEST_ADDRESSES_IN_PIECE;
        if (may_split)
            split_job(plan, i, shares < most ? shares : most);
    }
    vec_sort(&plan->jobs, compare_largest_first);
}

void unit_jobs_deinit(struct unit_jobs *plan) {
    vec_deinit(&plan->jobs);
    vec_deinit(&plan->pieces);
}
