// Code runs within functions, and is interrupted between instructions. A leaf can be tested for no more.
#include "placement/evidence.h"

enum { MOST_ADDRESSES = 2048, X86_CALL_BYTES = 5 };

// Whether the address lies in the padding that aligns a function after another. Some profilers step back from
// every address, and so from a function's entry into the last byte before it.
static bool is_in_padding(const struct binary *binary, uint64_t link) {
    struct function_symbol function;
    uint64_t before = link - link % FUNCTION_ALIGNMENT, next = before + FUNCTION_ALIGNMENT;
    return link + 1 != next && !binary_function_at(binary, link, &function) &&
           !binary_function_at(binary, link - 1, &function) && binary_function_at(binary, before, &function) &&
           binary_function_at(binary, next, &function) && function.entry == next;
}

// Bytes that look like a call to a function's entry are one. Its last byte is where profilers step back to.
static bool is_within_call(const struct binary *binary, uint64_t link, branch_list *scratch) {
    struct function_symbol target;
    binary_read_branches(binary, link + 2, link + X86_CALL_BYTES - 1, scratch);
    vec_for (branch, scratch)
        if (branch->kind == BRANCH_CALL && binary_function_at(binary, branch->target, &target) &&
            target.entry == branch->target)
            return true;
    return false;
}

struct examination {
    const struct binary *binary;
    bool knows_padding, knows_calls, has_met_padding;
    struct hash_map failed_at;
    branch_list scratch;
};

// Only ELF states the sizes of functions. AArch64's instructions are all of one length, and a kernel rewrites calls.
static struct examination examination_of(const struct binary *binary) {
    const struct identity *identity = binary_identity(binary);
    return (struct examination){binary, identity->format == FORMAT_ELF && binary_has_all_symbols(binary),
                                binary_knows_branches(binary) && identity->machine != MACHINE_AARCH64 &&
                                    identity->kind != KIND_KERNEL};
}

static void examination_deinit(struct examination *e) {
    hash_map_deinit(&e->failed_at);
    vec_deinit(&e->scratch);
}

// Assembly may run through its padding, or state too small a size. So each place fails only once.
static bool fails_anew(struct examination *e, uint64_t link) {
    uint32_t number = (uint32_t)e->failed_at.count;
    bool in_padding = e->knows_padding && is_in_padding(e->binary, link);
    e->has_met_padding |= in_padding;
    return (in_padding || (e->knows_calls && is_within_call(e->binary, link, &e->scratch))) &&
           hash_map_add(&e->failed_at, link / FUNCTION_ALIGNMENT, number) == number;
}

void test_bounds(const struct site *site, struct trial *trial) {
    if (!site->scene->profile->samples.size)  // Addresses that someone has typed may lie anywhere.
        return;
    const struct binary *binary = trial->binary;
    const struct region *region = site_region(site);
    struct examination actual = examination_of(binary), moved = actual;
    size_t count = region->locations.count < MOST_ADDRESSES ? region->locations.count : MOST_ADDRESSES;
    for (size_t i = 0; i < count && (actual.knows_padding || actual.knows_calls); i++) {
        uint32_t location = region->locations.items[i * region->locations.count / count];
        const struct location_use *use = &site->scene->profile->uses[location];
        uint64_t link;
        if (!use->is_used || (use->is_caller && binary_knows_branches(binary)) ||
            !site_locate(site, trial, location, &link))
            continue;
        trial->evidence.addresses++;
        trial->evidence.bad_addresses += fails_anew(&actual, link);
        trial->evidence.bad_if_moved += fails_anew(&moved, link + FUNCTION_ALIGNMENT);
    }
    // profile.proto lets a caller's address lie anywhere within its call, and pruning makes leaves of callers.
    // So there it takes two failures, and one of them in padding.
    trial->evidence.bad_addresses_may_be_calls = trial->evidence.bad_addresses &&
                                                 !site->scene->profile->has_exact_leaves &&
                                                 !(actual.has_met_padding && trial->evidence.bad_addresses > 1);
    examination_deinit(&actual);
    examination_deinit(&moved);
}
