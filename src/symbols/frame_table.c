#include "symbols/frame_table.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/cursor.h"
#include "base/error.h"

void frame_table_deinit(struct frame_table *table) {
    string_pool_deinit(&table->strings);
    vec_deinit(&table->scopes);
    vec_deinit(&table->rows);
    vec_deinit(&table->calls);
    table->problem = (struct str){0};
}

void frame_table_note(struct frame_table *table, const char *format, ...) {
    if (table->problem.size)
        return;
    struct error problem;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem.text, sizeof problem.text, format, arguments);
    va_end(arguments);
    table->problem = str_copy(&table->strings.arena, str_from(problem.text));
}

void frame_table_encode(const struct frame_table *table, struct buffer *out) {
    buffer_append_counted(out, table->problem);
    buffer_append_uleb(out, table->strings.strings.count);
    vec_for (text, &table->strings.strings)
        buffer_append_counted(out, *text);
    buffer_append_counted(out,
                          (struct str){(const char *)table->scopes.items, table->scopes.count * sizeof(struct scope)});
    buffer_append_counted(out, (struct str){(const char *)table->rows.items, table->rows.count * sizeof(struct row)});
    vec_for (call, &table->calls)
        buffer_append_uleb(out, call->start);
}

// How the numbers of an encoded table become those of the table that it joins.
struct renumbering {
    VEC(uint32_t) strings;
    size_t first_scope;
    bool failed;
};

static void renumber_string(struct renumbering *numbers, uint32_t *string) {
    numbers->failed |= *string >= numbers->strings.count;
    *string = numbers->failed ? 0 : numbers->strings.items[*string];
}

static void renumber_scope(struct renumbering *numbers, const struct frame_table *table, uint32_t *scope) {
    if (*scope == NO_SCOPE)
        return;
    numbers->failed |= *scope >= table->scopes.count - numbers->first_scope;
    *scope = numbers->failed ? NO_SCOPE : *scope + (uint32_t)numbers->first_scope;
}

bool frame_table_merge(struct frame_table *table, struct str encoded) {
    struct cursor c = cursor_over(encoded, false);
    struct str problem = cursor_counted(&c);
    if (problem.size)
        frame_table_note(table, "%.*s", STR_ARG(problem));
    struct renumbering numbers = {.first_scope = table->scopes.count};
    vec_push(&numbers.strings, 0);
    for (uint64_t left = cursor_uleb(&c); left && !c.failed; left--)
        vec_push(&numbers.strings, string_pool_add(&table->strings, cursor_counted(&c)));

    struct scope scope;
    for (struct str rest = cursor_counted(&c); rest.size >= sizeof scope; rest = str_drop(rest, sizeof scope)) {
        memcpy(&scope, rest.data, sizeof scope);
        renumber_scope(&numbers, table, &scope.parent);
        renumber_string(&numbers, &scope.name);
        renumber_string(&numbers, &scope.call.file);
        vec_push(&table->scopes, scope);
    }
    size_t first_row = table->rows.count;
    struct row row;
    for (struct str rest = cursor_counted(&c); rest.size >= sizeof row; rest = str_drop(rest, sizeof row)) {
        memcpy(&row, rest.data, sizeof row);
        renumber_scope(&numbers, table, &row.scope);
        renumber_string(&numbers, &row.position.file);
        vec_push(&table->rows, row);
    }
    while (cursor_left(&c) && !c.failed) {
        uint64_t address = cursor_uleb(&c);
        vec_push(&table->calls, (struct span){address, address + 1, 0});
    }
    vec_deinit(&numbers.strings);
    if (c.failed || numbers.failed)
        table->rows.count = first_row;
    return !c.failed && !numbers.failed;
}

// Rows arrive in long sorted runs, a function or a unit each. So only the runs have to be put in order.
static span_list find_runs(const struct frame_table *table) {
    span_list runs = {0};
    for (size_t i = 0; i < table->rows.count; i++) {
        const struct row *row = &table->rows.items[i];
        if (row->end <= row->start)
            continue;
        if (runs.count && row[-1].start < row[-1].end && row[-1].end == row->start)
            vec_last(&runs)->end = row->end;
        else
            vec_push(&runs, (struct span){row->start, row->end, i});
    }
    return runs;
}

void frame_table_finish(struct frame_table *table) {
    span_list runs = find_runs(table);
    span_list_flatten(&runs);
    struct frame_table sorted = {0};
    vec_reserve(&sorted.rows, table->rows.count);
    vec_for (run, &runs) {
        const struct row *row = &table->rows.items[run->value];
        for (uint64_t at = run->start; at < run->end; row++) {
            if (row->end <= at)
                continue;
            vec_push(&sorted.rows,
                     (struct row){at, row->end < run->end ? row->end : run->end, row->scope, row->position});
            at = row->end;
        }
    }
    vec_deinit(&runs);
    vec_deinit(&table->rows);
    table->rows = sorted.rows;
    span_list_flatten(&table->calls);
}

static int compare_address_to_row(const void *address, const void *item) {
    const struct row *row = item;
    return *(const uint64_t *)address < row->start ? -1 : *(const uint64_t *)address >= row->end;
}

const struct row *frame_table_find(const struct frame_table *table, uint64_t address) {
    if (!table->rows.count)
        return NULL;
    return bsearch(&address, table->rows.items, table->rows.count, sizeof(struct row), compare_address_to_row);
}
