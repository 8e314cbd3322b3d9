// symbols/companion.h: how a reader of debug information asks for a file that holds part of it.
// The search knows where files may be, and only the reader can tell whether one is right. So the search offers
// paths, likely ones first, until the reader takes one.
#pragma once

#include "base/str.h"

enum companion_kind {
    COMPANION_SHARED,   // What dwz moved out of several binaries.
    COMPANION_PACKAGE,  // A .dwp.
    COMPANION_SPLIT,    // A .dwo.
    COMPANION_OBJECT,   // A .o file or archive that a Mach-O debug map names.
};

struct companion_request {
    enum companion_kind kind;
    const char *owner;    // The path of the file that asks.
    struct str path;      // As the owner records it, joined with the build directory if that is known. Untrusted.
    struct str build_id;  // As bytes, if the owner knows one.
    bool only_likely;     // Do not scan the search path.
    // Returns true to take the file and end the search. `path` lasts only for the call.
    bool (*accept)(void *context, const char *path);
    void *context;
};

struct companion_finder {
    // Whether a path was accepted. It may be called in a worker.
    bool (*find)(void *context, const struct companion_request *request);
    void *context;
};
