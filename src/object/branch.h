// object/branch.h: recognizes the call or jump that ends at an address, without a disassembler.
// A return address follows a call, which is the evidence that a binary is the one that ran.
// x86 cannot be decoded backwards, so one or two in a hundred other addresses seem to follow a call too.
#pragma once

#include "object/object.h"

// The store keeps these numbers.
enum branch_kind {
    BRANCH_NONE,
    BRANCH_CALL,           // To `target`.
    BRANCH_INDIRECT_CALL,  // Through a register or memory, or to a target that is not known.
    BRANCH_JUMP,           // Unconditional and of the long form, to `target`: perhaps a tail call.
};

struct branch {
    uint64_t end;  // The address after the instruction.
    uint64_t target;
    enum branch_kind kind;
};

typedef VEC(struct branch) branch_list;

// x86, x86-64 and AArch64.
bool branch_machine_is_known(enum machine machine);

// Appends the branches whose end is in [first, last], by rising end and at most one for each.
// A direct one counts only if its target is code.
void object_read_branches(const struct object *object, uint64_t first, uint64_t last, branch_list *out);
