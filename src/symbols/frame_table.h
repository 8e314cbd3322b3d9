// symbols/frame_table.h: what debug information says about ranges of link-time addresses.
// DWARF, Go's pclntab and the store all answer in this form, for a few addresses or for all of them.
//
// A scope is a function's code: the function itself, or one call of it that was inlined into its parent scope.
// A row is a range of addresses with one innermost scope and one source position. So an address's frames are
// the row's scope at the row's position, then each parent at the position from which it made the call.
#pragma once

#include "base/buffer.h"
#include "base/span.h"
#include "base/string_pool.h"

#define NO_SCOPE UINT32_MAX

struct source_position {
    uint32_t file;  // A string number. Each of the three is 0 when it is unknown.
    uint32_t line, column;
};

struct scope {
    uint32_t parent;  // A scope that comes earlier, or NO_SCOPE for a function that was not inlined.
    uint32_t name;    // A string number: the linkage name if there is one.
    uint32_t start_line;
    struct source_position call;  // Where the parent makes the call.
};

struct row {
    uint64_t start, end;
    uint32_t scope;  // NO_SCOPE where only the position is known, as in assembly.
    struct source_position position;
};

// A zeroed table is empty and ready.
struct frame_table {
    struct string_pool strings;
    VEC(struct scope) scopes;
    VEC(struct row) rows;  // Sorted and apart, once the table is finished.
    // The first thing that could not be read, such as a missing .dwo file, for people. Empty if nothing was amiss.
    // The store keeps it, so it must not say where a file lies on this machine.
    struct str problem;

    // Set in an empty table, this asks for `calls`: the last byte of each call that DWARF states (DWARF 5, section
    // 3.4). They are flat once the table is finished.
    bool wants_calls;
    span_list calls;
};

void frame_table_deinit(struct frame_table *table);

// Records a problem, unless the table has one.
__attribute__((format(printf, 2, 3))) void frame_table_note(struct frame_table *table, const char *format, ...);

// For handing a table from a worker to its parent.
void frame_table_encode(const struct frame_table *table, struct buffer *out);
// Adds an encoded table's scopes and rows to `table`. False, with no row added, if the bytes are damaged.
bool frame_table_merge(struct frame_table *table, struct str encoded);
// Sorts the rows. Where they overlap, the one that was added first wins.
void frame_table_finish(struct frame_table *table);

// The row of a finished table that holds `address`, or NULL.
const struct row *frame_table_find(const struct frame_table *table, uint64_t address);
