// symbols/spelling.h: turns what libiberty prints into pprof's spelling.
// libiberty has no flag that drops template arguments or the parameters of an enclosing function, so they are cut
// from its text. Both functions are safe on any text and take linear time.
#pragma once

#include "symbols/demangle.h"

// Writes at most twice the size of `text` to `out`, and returns how much.
size_t spelling_of_cxx(struct str text, enum demangle_mode mode, char *out);

// Empties the generic arguments of a v0 name: `Vec<u8>` becomes `Vec<>`. Writes at most the size of `text`.
size_t spelling_without_generics(struct str text, char *out);
