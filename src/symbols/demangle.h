// symbols/demangle.h: C++ and Rust names as people read them, spelled as pprof spells them.
#pragma once

#include "base/buffer.h"

enum demangle_mode {
    DEMANGLE_DEFAULT,    // Without parameters or template arguments.
    DEMANGLE_TEMPLATES,  // With template arguments.
    DEMANGLE_FULL,       // With parameters and return types too.
    DEMANGLE_NONE,
};

// Cheap, and safe on any input. If it is false, so is demangle().
bool may_be_mangled(struct str name);

// Appends the readable form. False, with nothing appended, if `name` is not mangled or cannot be demangled.
// The library behind it can take long or crash on a hostile name: call it in a worker.
bool demangle(struct str name, enum demangle_mode mode, struct buffer *out);
