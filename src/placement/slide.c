// Recovers a load address that was never recorded. A loader moves a binary by whole pages, so a return address
// keeps its low bits. Each one votes for every slide that puts it after a call, and the true slide gets all votes.
#include "placement/evidence.h"

enum { MOST_VOTERS = 128, FEWEST_VOTES = 4, SLIDES_TRIED = 4 };
#define LARGEST_CODE ((uint64_t)1 << 31)

static void vote(const struct binary *binary, uint64_t address, span_list *votes) {
    const struct identity *identity = binary_identity(binary);
    branch_list scratch = {0};
    struct branch call;
    uint64_t searched = 0;
    for (const struct segment *code = identity->segments; code < identity->segments + identity->segment_count; code++) {
        uint64_t at = (address - code->address) % SMALLEST_PAGE;
        for (; code->is_code && at < code->file_size && searched < LARGEST_CODE;
             at += SMALLEST_PAGE, searched += SMALLEST_PAGE)
            if (follows_call(binary, code->address + at, &scratch, &call))
                vec_push(votes, (struct span){.start = code->address + at - address});
    }
    vec_deinit(&scratch);
}

void propose_slides(struct site *site, struct trial candidate) {
    const span_list *callers = site_callers(site);
    if (!binary_knows_branches(candidate.binary) || callers->count < FEWEST_VOTES)
        return;
    span_list votes = {0}, ranking = {0};
    size_t voters = callers->count < MOST_VOTERS ? callers->count : MOST_VOTERS;
    for (size_t i = 0; i < voters; i++)
        vote(candidate.binary, callers->items[i * callers->count / voters].start, &votes);
    span_list_sort(&votes);
    for (size_t first = 0, end = 0; first < votes.count; first = end) {
        while (end < votes.count && votes.items[end].start == votes.items[first].start)
            end++;
        if (end - first >= FEWEST_VOTES)
            vec_push(&ranking, (struct span){.start = UINT64_MAX - (end - first), .value = votes.items[first].start});
    }
    span_list_sort(&ranking);
    candidate.fit = FIT_NONE;
    for (size_t i = 0; i < ranking.count && i < SLIDES_TRIED; i++)
        add_reading(site, candidate, (struct reading){READING_SLIDE, ranking.items[i].value, 0, UINT64_MAX}, true);
    vec_deinit(&votes);
    vec_deinit(&ranking);
}
