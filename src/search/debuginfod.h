// search/debuginfod.h: fetching files by build ID from the servers in DEBUGINFOD_URLS.
// libdebuginfod brings in some thirty libraries, so it is loaded only when a file is first asked for.
#pragma once

#include "base/error.h"
#include "base/str.h"

enum debuginfod_file { DEBUGINFOD_DEBUG_FILE, DEBUGINFOD_EXECUTABLE };

// Zeroed at first.
struct debuginfod {
    struct debuginfod_library *library;
    bool has_failed;  // The library is missing or the servers are out of reach, so nothing more is asked.
};

// The path of the file in the client's cache, in `arena`. NULL if there is none; `err` is then filled if the user
// should hear why, and else emptied. It never names a server, since a URL may hold credentials.
const char *debuginfod_fetch(struct debuginfod *debuginfod, enum debuginfod_file file, struct str build_id,
                             struct arena *arena, struct error *err);
void debuginfod_deinit(struct debuginfod *debuginfod);
