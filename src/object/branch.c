#include "object/branch.h"

enum { X86_CALL = 0xe8, X86_JUMP = 0xe9, X86_GROUP_5 = 0xff, X86_LONGEST_INDIRECT_CALL = 7 };

bool branch_machine_is_known(enum machine machine) {
    return machine == MACHINE_X86 || machine == MACHINE_X86_64 || machine == MACHINE_AARCH64;
}

// The length of FF /2 from its opcode on, given the two bytes after that; 0 if it is another instruction.
static size_t indirect_call_length(uint8_t modrm, uint8_t sib) {
    unsigned mode = modrm >> 6, base = modrm & 7;
    if ((modrm >> 3 & 7) != 2)
        return 0;
    if (mode == 3)
        return 2;
    bool has_sib = base == 4, is_absolute = mode == 0 && (has_sib ? (sib & 7) == 5 : base == 5);
    return 2U + has_sib + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

static bool leads_to_code(const struct object *object, const struct branch *branch) {
    return spans_find(spans_of(&object->code), branch->target) != NULL;
}

// `after` points past the instruction, and `before` bytes of code precede it.
static void decode_x86(const struct object *object, const uint8_t *after, size_t before, struct branch *branch) {
    if (before >= 5 && (after[-5] == X86_CALL || after[-5] == X86_JUMP)) {
        struct cursor c = cursor_over((struct str){(const char *)after - 4, 4}, false);
        branch->target = branch->end + (uint64_t)(int64_t)(int32_t)cursor_u32(&c);
        if (leads_to_code(object, branch))
            branch->kind = after[-5] == X86_CALL ? BRANCH_CALL : BRANCH_JUMP;
        if (branch->kind == BRANCH_CALL)
            return;
    }
    for (size_t length = 2; length <= X86_LONGEST_INDIRECT_CALL && length <= before; length++) {
        const uint8_t *opcode = after - length;
        if (opcode[0] == X86_GROUP_5 && indirect_call_length(opcode[1], length > 2 ? opcode[2] : 0) == length)
            branch->kind = BRANCH_INDIRECT_CALL;
    }
}

static void decode_aarch64(const struct object *object, const uint8_t *after, size_t before, struct branch *branch) {
    if (before < 4 || branch->end % 4)
        return;
    struct cursor c = cursor_over((struct str){(const char *)after - 4, 4}, false);
    uint32_t word = cursor_u32(&c);
    if ((word & 0x7c000000) == 0x14000000) {  // B and BL.
        branch->target = branch->end - 4 + 4 * (((uint64_t)(word & 0x3ffffff) ^ 0x2000000) - 0x2000000);
        if (leads_to_code(object, branch))
            branch->kind = word >> 31 ? BRANCH_CALL : BRANCH_JUMP;
    } else if ((word & 0xfffffc1f) == 0xd63f0000 || (word & 0xfefff800) == 0xd63f0800) {  // BLR, and BLRAA's family.
        branch->kind = BRANCH_INDIRECT_CALL;
    }
}

// Most addresses follow no opcode of a branch, and need no decoding. `*watch` counts down the addresses at which
// an FF /2 that has gone by may still end.
static bool may_follow_x86_opcode(const uint8_t *after, size_t before, size_t *watch) {
    if (before >= 2 && (after[-2] << 8 | (after[-1] & 0x38)) == (X86_GROUP_5 << 8 | 2 << 3))
        *watch = X86_LONGEST_INDIRECT_CALL;
    *watch -= *watch > 0;
    return *watch || (before >= 5 && (after[-5] == X86_CALL || after[-5] == X86_JUMP));
}

static void read_span(const struct object *object, const struct span *span, uint64_t first, uint64_t last,
                      branch_list *out) {
    uint64_t start = 0;
    struct str code = object_code_around(object, span->start, &start);
    bool is_aarch64 = object->identity.machine == MACHINE_AARCH64;
    size_t watch = X86_LONGEST_INDIRECT_CALL;
    for (uint64_t before = first > start ? first - start : 1; before <= code.size && before <= last - start; before++) {
        if (!is_aarch64 && !may_follow_x86_opcode((const uint8_t *)code.data + before, before, &watch))
            continue;
        struct branch branch = {.end = start + before};
        (is_aarch64 ? decode_aarch64 : decode_x86)(object, (const uint8_t *)code.data + before, before, &branch);
        if (branch.kind == BRANCH_CALL && object->identity.kind == KIND_MODULE)
            branch.kind = BRANCH_INDIRECT_CALL;
        if (branch.kind == BRANCH_INDIRECT_CALL)
            branch.target = 0;
        if (branch.kind != BRANCH_NONE)
            vec_push(out, branch);
    }
}

void object_read_branches(const struct object *object, uint64_t first, uint64_t last, branch_list *out) {
    if (!branch_machine_is_known(object->identity.machine))
        return;
    struct spans code = spans_of(&object->code);
    for (size_t i = spans_seek(code, first ? first - 1 : 0); i < code.count && code.items[i].start < last; i++)
        read_span(object, &code.items[i], first, last, out);
}
