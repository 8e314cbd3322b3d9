// Reading has two passes. The first runs the steps of each block that is wanted, and keeps the wanted rows with their
// scopes. Their positions are relative to functions that are known only by number. The second pass reads those
// functions, in the order of their numbers so that no block is inflated twice, and makes the positions absolute.
#include "store/frame_section.h"

#include "base/limits.h"
#include "store/numbers.h"

// Between the passes, a position's `file` is the argument of STEP_FILE, with this bit for a row at line 0.
#define AT_LINE_ZERO ((uint32_t)1 << 31)

struct block_scope {
    uint32_t parent, function, depth;
    struct source_position call, latest;
    uint32_t in_table;  // NO_SCOPE until a wanted row needs it.
};

struct frame_reader {
    struct part_file *file;
    struct frame_table *table;
    struct spans wanted;  // Those that are still to come.
    span_list uses;       // Starts at the number of a function. The value is a scope of the table.

    VEC(struct block_scope) scopes;
    uint32_t current, next_function;
    struct cursor lengths, steps;

    uint32_t *own_files;  // For each scope of the table, as a string.
    struct hash_map string_of_file;
};

// The depth of the recursion is checked when a scope is entered.
static uint32_t keep_scope(struct frame_reader *reader, uint32_t number) {  // NOLINT(misc-no-recursion)
    struct block_scope *scope = &reader->scopes.items[number];
    if (number && scope->in_table == NO_SCOPE) {
        uint32_t parent = keep_scope(reader, scope->parent);
        scope->in_table = (uint32_t)reader->table->scopes.count;
        vec_push(&reader->table->scopes, (struct scope){.parent = parent, .call = scope->call});
        vec_push(&reader->uses, (struct span){.start = scope->function, .value = scope->in_table});
    }
    return scope->in_table;
}

static struct source_position read_position(struct frame_reader *reader, uint64_t line_change) {
    struct source_position *position = &reader->scopes.items[reader->current].latest;
    position->line += (uint32_t)unzigzag(line_change);
    position->column = read_u32(&reader->steps);
    return *position;
}

static void enter_scope(struct frame_reader *reader, uint64_t line_change) {
    struct block_scope scope = {.parent = reader->current,
                                .depth = reader->scopes.items[reader->current].depth + 1,
                                .call = read_position(reader, line_change),
                                .in_table = NO_SCOPE};
    uint64_t code = cursor_uleb(&reader->steps);
    scope.function = (uint32_t)(code >> 1) + (code & 1 ? 0 : reader->next_function);
    if (!(code & 1))
        reader->next_function = scope.function + 1;
    if (scope.depth > LIMIT_INLINE_DEPTH)
        cursor_fail(&reader->steps);
    reader->current = (uint32_t)reader->scopes.count;
    vec_push(&reader->scopes, scope);
}

// Runs steps up to the next row or gap. False for a gap, and when the steps fail.
static bool read_row(struct frame_reader *reader, struct source_position *out) {
    for (;;) {
        uint64_t step = cursor_uleb(&reader->steps), argument = step >> STEP_BITS;
        if (step % (1 << ROW_BITS) == STEP_ROW) {
            *out = read_position(reader, step >> ROW_BITS);
            return !reader->steps.failed;
        }
        struct source_position *latest = &reader->scopes.items[reader->current].latest;
        uint64_t selected = argument ? reader->current + unzigzag(argument) : 0;
        step %= 1 << STEP_BITS;
        if (step == STEP_SELECT && selected < reader->scopes.count) {
            reader->current = (uint32_t)selected;
        } else if (step == STEP_ENTER) {
            enter_scope(reader, argument);
        } else if (step == STEP_FILE && argument < AT_LINE_ZERO) {
            latest->file = (uint32_t)argument;
        } else if (step == STEP_BLANK) {
            *out = (struct source_position){.file = latest->file | AT_LINE_ZERO, .column = (uint32_t)(argument - 1)};
            return argument != 0;
        } else {
            cursor_fail(&reader->steps);
        }
    }
}

static void drop_wanted_before(struct frame_reader *reader, uint64_t address) {
    while (reader->wanted.count && reader->wanted.items->end <= address)
        reader->wanted = (struct spans){reader->wanted.items + 1, reader->wanted.count - 1};
}

// Stops as soon as nothing more of the block is wanted.
static bool read_block(struct frame_reader *reader, const struct block *block) {
    reader->steps = cursor_over(block->bytes, false);
    reader->next_function = read_u32(&reader->steps);
    reader->lengths = cursor_over(cursor_counted(&reader->steps), false);
    reader->scopes.count = reader->current = 0;
    vec_push(&reader->scopes, (struct block_scope){.in_table = NO_SCOPE});
    uint64_t address = block->first_key;
    while (cursor_left(&reader->lengths) && reader->wanted.count && reader->wanted.items->start <= block->last_key) {
        struct row row = {.start = address};
        row.end = read_advance(&reader->lengths, &address);
        bool is_row = read_row(reader, &row.position);
        if (reader->steps.failed || row.end == row.start || row.end - 1 > block->last_key)
            return false;
        if (row.end <= reader->wanted.items->start)
            continue;
        if (is_row) {
            row.scope = keep_scope(reader, reader->current);
            vec_push(&reader->table->rows, row);
        }
        drop_wanted_before(reader, row.end);
    }
    return !reader->steps.failed;
}

static void read_blocks(struct frame_reader *reader) {
    for (uint64_t address = 0; reader->wanted.count;) {
        address = reader->wanted.items->start > address ? reader->wanted.items->start : address;
        const struct block *block = part_file_read(reader->file, SECTION_FRAMES, address);
        if (block && !read_block(reader, block))
            part_file_reject(reader->file);
        if (!block || block->last_key == UINT64_MAX)
            return;
        address = block->last_key + 1;
        drop_wanted_before(reader, address);
    }
}

static uint32_t file_string(struct frame_reader *reader, uint32_t number) {
    uint32_t string = hash_map_get(&reader->string_of_file, number);
    struct str path;
    if (string != HASH_MAP_ABSENT)
        return string;
    if (!catalog_read_file(reader->file, number, &path))
        return 0;
    return hash_map_add(&reader->string_of_file, number, string_pool_add(&reader->table->strings, path));
}

static void read_functions(struct frame_reader *reader) {
    span_list_sort(&reader->uses);
    struct catalog_function function = {0};
    uint32_t name = 0, own_file = 0;
    vec_for (use, &reader->uses) {
        if (use == reader->uses.items || use->start != use[-1].start) {
            if (!catalog_read_function(reader->file, (uint32_t)use->start, &function))
                return;
            name = string_pool_add(&reader->table->strings, function.name);
            own_file = file_string(reader, function.file);
        }
        reader->table->scopes.items[use->value].name = name;
        reader->table->scopes.items[use->value].start_line = function.start_line;
        reader->own_files[use->value] = own_file;
    }
}

static void make_absolute(struct frame_reader *reader, uint32_t scope, struct source_position *position) {
    if (scope != NO_SCOPE && !(position->file & AT_LINE_ZERO))
        position->line += reader->table->scopes.items[scope].start_line;
    uint32_t file = position->file & ~AT_LINE_ZERO;
    position->file = file ? file_string(reader, file - 1) : scope == NO_SCOPE ? 0 : reader->own_files[scope];
}

void frame_section_read(struct part_file *file, struct spans wanted, struct frame_table *out) {
    struct frame_reader reader = {.file = file, .table = out, .wanted = wanted};
    read_blocks(&reader);
    reader.own_files = memory_zeroed(out->scopes.count, sizeof(uint32_t));
    read_functions(&reader);
    vec_for (scope, &out->scopes)
        make_absolute(&reader, scope->parent, &scope->call);
    vec_for (row, &out->rows)
        make_absolute(&reader, row->scope, &row->position);
    if (file->is_damaged)
        out->rows.count = out->scopes.count = 0;
    vec_deinit(&reader.uses);
    vec_deinit(&reader.scopes);
    free(reader.own_files);
    hash_map_deinit(&reader.string_of_file);
}
