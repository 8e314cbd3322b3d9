// symbols/dwarf/companions.h: the other files over which a binary's DWARF may be spread.
// dwz moves what several binaries share into one file. -gsplit-dwarf leaves only a skeleton of each unit in the
// binary, and the rest in a .dwo file, or in a .dwp that packages those. A file is used only if its ID fits.
#pragma once

#include "symbols/companion.h"
#include "symbols/dwarf/package_index.h"
#include "symbols/frame_table.h"

// Zeroed at first, but for `finder`.
struct companions {
    const struct companion_finder *finder;
    struct dwarf_file shared, package, loose;  // Each is open when it has an object.
    struct package_index package_index;
};

// Sets `file->shared` if the file names one, or else notes that it is missing.
void companions_find_shared(struct companions *companions, struct dwarf_file *file, struct frame_table *notes);
// The split unit of a skeleton, or NULL with a note. It must be closed before the next call.
struct unit *companions_open_split(struct companions *companions, struct unit *skeleton, struct frame_table *notes);
void companions_deinit(struct companions *companions);
