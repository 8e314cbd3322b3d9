// Three tables give each address of a function a file, a line and an index in the function's tree of inlined calls.
// A call in that tree names an address in its caller, where the same three tables describe the call site.
#include "symbols/go_frames.h"

#include "base/limits.h"
#include "object/go_table.h"

#define NOT_INLINED UINT32_MAX

struct go_reader {
    struct go_table table;
    struct frame_table *out;
    struct hash_map strings;  // From where a string lies to its number in `out`.
    // Of the function at hand:
    struct go_function function;
    span_list files, lines, inline_indexes;
    struct hash_map scopes;  // From an index in its tree to a scope.
    bool has_unmarked_calls;
};

static uint32_t string_number(struct go_reader *reader, struct str strings, uint32_t offset) {
    uint64_t key = (uintptr_t)str_drop(strings, offset).data;
    uint32_t number = hash_map_get(&reader->strings, key);
    if (number != HASH_MAP_ABSENT)
        return number;
    return hash_map_add(&reader->strings, key, string_pool_add(&reader->out->strings, go_string_at(strings, offset)));
}

// The value at `address`, or `absent`. Lowers `*end` to where that stops being so.
static uint32_t value_at(const span_list *values, uint64_t address, uint32_t absent, uint64_t *end) {
    size_t index = spans_seek(spans_of(values), address);
    if (index == values->count)
        return absent;
    const struct span *span = &values->items[index];
    uint64_t change = span->start <= address ? span->end : span->start;
    *end = change < *end ? change : *end;
    return span->start <= address ? (uint32_t)span->value : absent;
}

static struct source_position position_at(struct go_reader *reader, uint64_t address, uint64_t *end) {
    const struct go_table *table = &reader->table;
    uint64_t file = (uint64_t)reader->function.first_unit_file + value_at(&reader->files, address, UINT32_MAX, end);
    struct cursor c = cursor_at(table->unit_files, 4 * file, table->object->big_endian);
    uint32_t offset = cursor_u32(&c);
    return (struct source_position){.file = c.failed ? 0 : string_number(reader, table->file_names, offset),
                                    .line = value_at(&reader->lines, address, 0, end)};
}

// False if the tree is too short for `index`.
static bool read_inlined_call(struct go_reader *reader, uint32_t index, struct scope *scope, uint64_t *call_site) {
    const struct go_table *table = &reader->table;
    bool is_recent = table->layout == GO_1_20;
    uint64_t name_offset = is_recent ? 16 * (uint64_t)index + 4 : 20 * (uint64_t)index + 12;
    struct cursor c =
        cursor_at(go_bytes_from(table, reader->function.inline_tree), name_offset, table->object->big_endian);
    scope->name = string_number(reader, table->names, cursor_u32(&c));
    *call_site = reader->function.start + cursor_u32(&c);
    scope->start_line = is_recent ? cursor_u32(&c) : 0;
    return !c.failed && *call_site < reader->function.end;
}

// The compiler marks no call site for what it inlines into the initializers of a package's variables, and writes the
// function's start instead. That shows when the first instruction belongs to such a call, which cannot be its own site.
static bool has_unmarked_calls(struct go_reader *reader) {
    uint64_t start = reader->function.start, call_site, unused = 0;
    uint32_t first = value_at(&reader->inline_indexes, start, NOT_INLINED, &unused);
    return first != NOT_INLINED && read_inlined_call(reader, first, &(struct scope){0}, &call_site) &&
           call_site == start;
}

// NO_SCOPE if the tree is damaged.
static uint32_t scope_of(struct go_reader *reader, uint32_t index, unsigned depth) {
    uint32_t known = hash_map_get(&reader->scopes, index);
    if (known != HASH_MAP_ABSENT)
        return known;
    struct scope scope = {.parent = NO_SCOPE};
    if (index == NOT_INLINED) {
        scope.name = string_number(reader, reader->table.names, reader->function.name);
        scope.start_line = reader->function.start_line;
    } else {
        uint64_t call_site, unused = 0;
        if (depth == LIMIT_INLINE_DEPTH || !read_inlined_call(reader, index, &scope, &call_site))
            return NO_SCOPE;
        uint32_t caller = NOT_INLINED;
        if (!reader->has_unmarked_calls || call_site != reader->function.start) {
            scope.call = position_at(reader, call_site, &unused);
            caller = value_at(&reader->inline_indexes, call_site, NOT_INLINED, &unused);
        }
        scope.parent = scope_of(reader, caller, depth + 1);
        if (scope.parent == NO_SCOPE)
            return NO_SCOPE;
    }
    vec_push(&reader->out->scopes, scope);
    return hash_map_add(&reader->scopes, index, (uint32_t)reader->out->scopes.count - 1);
}

static bool add_rows(struct go_reader *reader, struct span range) {
    for (struct row row = {.start = range.start}; row.start < range.end; row.start = row.end) {
        row.end = range.end;
        row.position = position_at(reader, row.start, &row.end);
        row.scope = scope_of(reader, value_at(&reader->inline_indexes, row.start, NOT_INLINED, &row.end), 0);
        if (row.scope == NO_SCOPE)
            return false;
        vec_push(&reader->out->rows, row);
    }
    return true;
}

static void read_function(struct go_reader *reader, struct spans wanted) {
    const struct go_function *function = &reader->function;
    go_read_values(&reader->table, function, function->lines, &reader->lines);
    if (!reader->lines.count)  // A marker, or C code.
        return;
    span_list ranges = {0};
    span_list_add_clipped(&ranges, (struct span){function->start, vec_last(&reader->lines)->end, 0}, wanted);
    go_read_values(&reader->table, function, function->files, &reader->files);
    go_read_values(&reader->table, function, function->inline_indexes, &reader->inline_indexes);
    reader->has_unmarked_calls = has_unmarked_calls(reader);
    for (size_t i = 0; i < ranges.count; i++) {
        if (!add_rows(reader, ranges.items[i])) {
            frame_table_note(reader->out, "Go's table of inlined calls is damaged");
            break;
        }
    }
    vec_deinit(&ranges);
    hash_map_deinit(&reader->scopes);
}

// The first function from `index` on that ends after `address`.
static size_t seek_function(const struct go_table *table, size_t index, uint64_t address) {
    for (size_t end = table->function_count; index < end;) {
        size_t middle = index + (end - index) / 2;
        if (go_function_start(table, middle + 1) <= address)
            index = middle + 1;
        else
            end = middle;
    }
    return index;
}

static void read_wanted_functions(struct go_reader *reader, struct spans wanted) {
    const struct go_table *table = &reader->table;
    size_t index = 0;
    uint64_t covered = 0;
    for (const struct span *span = wanted.items; span && span < wanted.items + wanted.count; span++) {
        index = seek_function(table, index, span->start);
        for (; index < table->function_count && go_function_start(table, index) < span->end; index++) {
            if (go_function_at(table, index, &reader->function) && reader->function.start >= covered) {
                read_function(reader, wanted);
                covered = reader->function.end;
            }
        }
    }
}

void go_read_frames(const struct object *object, struct spans wanted, struct frame_table *out) {
    struct go_reader reader = {.out = out};
    struct error err;
    if (go_table_init(&reader.table, object, &err))
        read_wanted_functions(&reader, wanted);
    else
        frame_table_note(out, "%s", err.text);
    go_table_deinit(&reader.table);
    hash_map_deinit(&reader.strings);
    vec_deinit(&reader.files);
    vec_deinit(&reader.lines);
    vec_deinit(&reader.inline_indexes);
}
