// symbols/alias.h: choosing among the names that share an address.
#pragma once

#include "object/object.h"

struct alias {
    struct str name;  // Without a version such as @@GLIBC_2.34.
    enum symbol_binding binding;
    bool is_stub;
    bool is_old_version;  // Kept only for programs that were linked long ago, as cfree is beside free.
};

typedef VEC(struct alias) alias_list;

struct alias alias_of(const struct symbol *symbol);

// Drops repeats and puts the name that callers write first: malloc, not __libc_malloc.
// The order depends only on the aliases, not on how they came.
void aliases_rank(alias_list *aliases);

// Whether ranked aliases are different functions that the linker merged. No table records that, so it goes
// by the names: true aliases resemble each other, or are marked as weak or as old versions.
bool aliases_are_folded(const alias_list *aliases);

// Without what compilers append to the name of a copy or a piece of a function: .cold, .isra.0, .llvm.123.
struct str name_without_clone_suffix(struct str name);
