#include "store/frame_section.h"

#include "store/numbers.h"

enum { BLOCK_ROWS = 128 };

// What the reader will know of a scope. Number 0 in each block stands for no scope.
struct written_scope {
    uint32_t scope;
    uint32_t own_file, file, line;
};

struct frame_writer {
    const struct frame_table *frames;
    const struct catalog *catalog;
    uint32_t *number_of_scope;  // Within the block. 0 for a scope that it has not entered.
    VEC(struct written_scope) written;
    VEC(uint32_t) to_enter;
    uint32_t current, next_function;
    struct buffer lengths, steps;
};

static void write_step(struct frame_writer *writer, enum frame_step step, uint64_t argument) {
    buffer_append_uleb(&writer->steps, argument << (step == STEP_ROW ? ROW_BITS : STEP_BITS) | step);
}

static void write_file(struct frame_writer *writer, uint32_t string) {
    struct written_scope *scope = &writer->written.items[writer->current];
    uint32_t file = writer->catalog->file_of_string[string];
    if (file != scope->file)
        write_step(writer, STEP_FILE, file == scope->own_file ? 0 : (uint64_t)file + 1);
    scope->file = file;
}

static void write_position(struct frame_writer *writer, enum frame_step step, struct source_position position) {
    struct written_scope *scope = &writer->written.items[writer->current];
    write_file(writer, position.file);
    write_step(writer, step, zigzag((int32_t)(position.line - scope->line)));
    buffer_append_uleb(&writer->steps, position.column);
    scope->line = position.line;
}

static void enter_scope(struct frame_writer *writer, uint32_t scope) {
    uint32_t number = writer->catalog->function_of_scope[scope];
    const struct catalog_function *function = &writer->catalog->functions.items[number];
    write_position(writer, STEP_ENTER, writer->frames->scopes.items[scope].call);
    bool is_new = number >= writer->next_function;
    buffer_append_uleb(&writer->steps, is_new ? 2 * (uint64_t)(number - writer->next_function) : 2ULL * number + 1);
    if (is_new)
        writer->next_function = number + 1;
    writer->current = writer->number_of_scope[scope] = (uint32_t)writer->written.count;
    vec_push(&writer->written, (struct written_scope){scope, function->file, function->file, function->start_line});
}

static void go_to_scope(struct frame_writer *writer, uint32_t scope) {
    for (; scope != NO_SCOPE && !writer->number_of_scope[scope]; scope = writer->frames->scopes.items[scope].parent)
        vec_push(&writer->to_enter, scope);
    uint32_t number = scope == NO_SCOPE ? 0 : writer->number_of_scope[scope];
    // Selecting the current scope would mean nothing, so 0 is free to select no scope, wherever that is.
    if (number != writer->current)
        write_step(writer, STEP_SELECT, number ? zigzag((int64_t)number - writer->current) : 0);
    writer->current = number;
    while (writer->to_enter.count)
        enter_scope(writer, writer->to_enter.items[--writer->to_enter.count]);
}

static void write_row(struct frame_writer *writer, const struct row *row, uint64_t address) {
    if (row->start != address) {
        buffer_append_uleb(&writer->lengths, row->start - address);
        write_step(writer, STEP_BLANK, 0);
    }
    buffer_append_uleb(&writer->lengths, row->end - row->start);
    go_to_scope(writer, row->scope);
    if (row->position.line) {
        write_position(writer, STEP_ROW, row->position);
    } else {
        write_file(writer, row->position.file);
        write_step(writer, STEP_BLANK, (uint64_t)row->position.column + 1);
    }
}

static void write_block(struct frame_writer *writer, const struct row *row, const struct row *end,
                        struct section_writer *out) {
    uint64_t address = section_start_block(out, row->start);
    buffer_append_uleb(&out->bytes, writer->next_function);
    vec_push(&writer->written, (struct written_scope){NO_SCOPE});
    for (; row < end; address = row++->end)
        write_row(writer, row, address);
    buffer_append_counted(&out->bytes, buffer_view(&writer->lengths));
    buffer_append_str(&out->bytes, buffer_view(&writer->steps));
    for (size_t i = 1; i < writer->written.count; i++)
        writer->number_of_scope[writer->written.items[i].scope] = 0;
    writer->written.count = writer->lengths.size = writer->steps.size = writer->current = 0;
}

void frame_section_write(const struct frame_table *frames, const struct catalog *catalog, struct section_writer *out) {
    struct frame_writer writer = {
        .frames = frames, .catalog = catalog, .number_of_scope = memory_zeroed(frames->scopes.count, sizeof(uint32_t))};
    for (size_t first = 0, end; first < frames->rows.count; first = end) {
        end = frames->rows.count - first < BLOCK_ROWS ? frames->rows.count : first + BLOCK_ROWS;
        write_block(&writer, frames->rows.items + first, frames->rows.items + end, out);
    }
    free(writer.number_of_scope);
    vec_deinit(&writer.written);
    vec_deinit(&writer.to_enter);
    buffer_deinit(&writer.lengths);
    buffer_deinit(&writer.steps);
}
