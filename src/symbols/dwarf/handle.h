// symbols/dwarf/handle.h: libdwarf, reading bytes that psym hands it.
// Its own loader would copy each section, and apply the relocations that a vmlinux has left over.
// handle.c holds every difference between libdwarf 20210528 and the releases from 0.11 on.
#pragma once

#include <dwarf.h>
#include <libdwarf.h>

#include "base/error.h"
#include "base/str.h"

enum { HANDLE_MOST_SECTIONS = 6 };

struct named_bytes {
    const char *name;  // Such as ".debug_info".
    struct str bytes;  // They must outlive the handle. An empty section is left out.
};

// What a handle is to read. Unused sections stay zeroed.
struct handle_input {
    bool big_endian;
    uint8_t address_size;
    struct named_bytes sections[HANDLE_MOST_SECTIONS];
};

// A zeroed handle is closed.
struct handle {
    Dwarf_Debug debug;
    struct handle_state *state;
};

bool handle_open(struct handle *handle, const struct handle_input *input, struct error *err);
// Frees nothing that libdwarf has handed out: each entry, attribute and list must be released before.
void handle_close(struct handle *handle);

// Turns a result other than DW_DLV_OK into a message, and frees `cause`. Returns false.
bool handle_explain(const struct handle *handle, int result, Dwarf_Error cause, struct error *err);

void handle_release_ranges(const struct handle *handle, Dwarf_Ranges *ranges, Dwarf_Signed count);
void handle_release_package_index(Dwarf_Xu_Index_Header header);

// The release of libdwarf in use.
const char *handle_library_version(void);
