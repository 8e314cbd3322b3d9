#include "store/branch_section.h"

#include "base/hash_map.h"
#include "store/numbers.h"

enum { BLOCK_BRANCHES = 4096 };

// The distance from the last branch leaves room for this in its low bits. Code calls few functions over and over,
// so a call may name an earlier target of the block by its number.
enum branch_code { CODE_NEW_CALL, CODE_KNOWN_CALL, CODE_INDIRECT_CALL, CODE_JUMP, CODE_BITS = 2 };

static enum branch_code write_target(const struct branch *branch, struct hash_map *known, struct buffer *out) {
    if (branch->kind == BRANCH_INDIRECT_CALL)
        return CODE_INDIRECT_CALL;
    uint32_t next = (uint32_t)known->count;
    uint32_t number = branch->kind == BRANCH_CALL ? hash_map_add(known, branch->target, next) : next;
    buffer_append_uleb(out, number == next ? zigzag((int64_t)(branch->target - branch->end)) : number);
    return branch->kind == BRANCH_JUMP ? CODE_JUMP : number == next ? CODE_NEW_CALL : CODE_KNOWN_CALL;
}

// Returns how many branches the block took.
static size_t write_block(const struct branch *branches, size_t left, struct section_writer *out) {
    struct hash_map known = {0};
    struct buffer places = {0}, targets = {0};
    size_t count = 0;
    uint64_t address = branches->end;
    uint64_t first_key = section_start_block(out, address);
    for (; count < left && count < BLOCK_BRANCHES && branches[count].end - address <= UINT64_MAX >> CODE_BITS;
         count++) {
        const struct branch *branch = &branches[count];
        buffer_append_uleb(&places, (branch->end - address) << CODE_BITS | write_target(branch, &known, &targets));
        address = branch->end;
    }
    buffer_append_uleb(&out->bytes, count);
    buffer_append_uleb(&out->bytes, branches->end - first_key);
    buffer_append_counted(&out->bytes, buffer_view(&places));
    buffer_append_str(&out->bytes, buffer_view(&targets));
    buffer_deinit(&targets);
    buffer_deinit(&places);
    hash_map_deinit(&known);
    return count;
}

void branch_section_write(const branch_list *branches, struct section_writer *out) {
    for (size_t done = 0; done < branches->count;)
        done += write_block(branches->items + done, branches->count - done, out);
}

static void decode_branches(struct cursor *c, struct arena *arena, struct kept_block *out) {
    static const enum branch_kind kinds[] = {BRANCH_CALL, BRANCH_CALL, BRANCH_INDIRECT_CALL, BRANCH_JUMP};
    out->count = (size_t)read_up_to(c, MOST_BLOCK_RECORDS);
    struct branch *branches = out->items = arena_alloc(arena, out->count, sizeof *branches);
    uint64_t address = out->first_key + read_up_to(c, out->last_key - out->first_key), known[MOST_BLOCK_RECORDS];
    struct cursor places = cursor_over(cursor_counted(c), false);
    for (size_t i = 0, known_count = 0; i < out->count && !c->failed; i++) {
        uint64_t place = cursor_uleb(&places), code = place % (1 << CODE_BITS), distance = place >> CODE_BITS;
        uint64_t argument = code == CODE_INDIRECT_CALL ? 0 : cursor_uleb(c);
        if (places.failed || (i && !distance) || distance > out->last_key - address ||
            (code == CODE_KNOWN_CALL && argument >= known_count)) {
            cursor_fail(c);
            return;
        }
        address += distance;
        branches[i] = (struct branch){.end = address, .kind = kinds[code]};
        if (code != CODE_INDIRECT_CALL)
            branches[i].target = code == CODE_KNOWN_CALL ? known[argument] : address + unzigzag(argument);
        if (code == CODE_NEW_CALL)
            known[known_count++] = branches[i].target;
    }
}

static size_t count_before(const struct branch *branches, size_t count, uint64_t address) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (branches[middle].end < address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

void branch_section_read(struct part_file *file, uint64_t first, uint64_t last, branch_list *out) {
    for (const struct kept_block *block; (block = part_file_keep(file, SECTION_BRANCHES, first, decode_branches));) {
        const struct branch *branches = block->items;
        for (size_t i = count_before(branches, block->count, first); i < block->count && branches[i].end <= last; i++)
            vec_push(out, branches[i]);
        if (block->last_key >= last)
            return;
        first = block->last_key + 1;
    }
}
