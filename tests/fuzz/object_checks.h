// Reads all of a binary that psym reads without libdwarf: headers, symbols, stubs, calls, debug sections,
// Go's pclntab and the entries of a debug map. The fuzzers of the formats differ in their seeds.
#pragma once

#include "object/branch.h"
#include "symbols/debug_map.h"
#include "symbols/dwarf/sections.h"
#include "symbols/go_frames.h"
#include "symbols/symbol_table.h"

// Larger sections are legitimate, and only trip the fuzzer's limit on memory.
enum { MOST_INFLATED_BYTES = 16 << 20 };

static void read_symbols(struct object *object) {
    symbol_list symbols = {0};
    struct symbol_table table = {0};
    object_read_symbols(object, &symbols);
    symbol_table_init(&table, &symbols);
    for (size_t i = 0; i < table.stretches.count; i++) {
        const struct function_symbol *function = symbol_table_get(&table, i);
        if (function && (!function->name_count || symbol_table_find(&table, function->end - 1) != function))
            abort();
    }
    symbol_table_deinit(&table);
}

static void read_debug_sections(struct object *object) {
    vec_for (section, &object->sections)
        if (section->size > MOST_INFLATED_BYTES)
            return;
    struct debug_sections sections = {0};
    struct error err;
    debug_sections_init(&sections, object, false, &err);
    debug_sections_deinit(&sections);
}

static void read_frames(const struct object *object) {
    struct frame_table table = {0};
    if (debug_map_is_present(object))
        debug_map_read_frames(object, NULL, (struct spans){0}, &table);
    if (object->has_go_table)
        go_read_frames(object, (struct spans){&(struct span){0, UINT64_MAX, 0}, 1}, &table);
    for (size_t i = 0; i < table.scopes.count; i++)
        if (table.scopes.items[i].parent != NO_SCOPE && table.scopes.items[i].parent >= i)
            abort();
    frame_table_finish(&table);
    frame_table_deinit(&table);
}

static int read_object(const uint8_t *data, size_t size, enum object_trust trust) {
    struct object *object;
    struct error err;
    if (object_open_bytes("input", (struct str){(const char *)data, size}, size % 2, trust, &object, &err) !=
        OBJECT_OPENED)
        return 0;
    read_symbols(object);
    read_debug_sections(object);
    read_frames(object);
    branch_list branches = {0};
    object_read_branches(object, 0, UINT64_MAX, &branches);
    vec_deinit(&branches);
    object_close(object);
    return 0;
}
