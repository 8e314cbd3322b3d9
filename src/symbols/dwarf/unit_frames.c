#include "symbols/dwarf/unit_frames.h"

#include <ctype.h>

#include "symbols/dwarf/line_program.h"
#include "symbols/dwarf/scopes.h"

// The file names of a line table.
struct files {
    char **paths;  // libdwarf's. It is not shown the unit's directory, so they may be relative to that.
    Dwarf_Signed count;
    uint32_t first_number;
    uint32_t *strings;  // Each one's string number, from its first use on.
    struct str directory;
    struct buffer joined;
};

static void read_lines(struct unit *unit, struct spans wanted, const struct unit_scopes *scopes,
                       struct line_rows *out) {
    Dwarf_Attribute attribute = NULL;
    Dwarf_Off offset = 0;
    Dwarf_Error cause = NULL;
    int result = dwarf_attr(unit->root.die, DW_AT_stmt_list, &attribute, &cause);
    if (result == DW_DLV_OK) {
        result = dwarf_global_formref(attribute, &offset, &cause);
        dwarf_dealloc_attribute(attribute);
    }
    if (result == DW_DLV_ERROR)
        unit_fail_with(unit, result, cause);
    const struct dwarf_file *file = unit->file;
    struct line_query query = {cursor_at(file->sections.bytes[DEBUG_LINE], offset, file->object->big_endian), wanted,
                               spans_of(&file->object->code), &scopes->line_by_address};
    if (result == DW_DLV_OK && query.program.size && !line_program_run(&query, out))
        unit_fail(unit, "its line table is damaged");
}

static void files_init(struct files *files, struct unit *unit, uint16_t version) {
    *files = (struct files){.first_number = version >= 5 ? 0 : 1,
                            .directory = entry_string(unit, unit->root, FIELD_COMP_DIR)};
    Dwarf_Error cause = NULL;
    int result = version && !unit->failed ? dwarf_srcfiles(unit->root.die, &files->paths, &files->count, &cause)
                                          : DW_DLV_NO_ENTRY;
    if (result == DW_DLV_ERROR)
        unit_fail_with(unit, result, cause);
    if (result != DW_DLV_OK)
        files->count = 0;
    files->strings = memory_zeroed((size_t)files->count, sizeof *files->strings);
}

static void files_deinit(struct files *files, const struct unit *unit) {
    for (Dwarf_Signed i = 0; i < files->count; i++)
        dwarf_dealloc(unit->handle.debug, files->paths[i], DW_DLA_STRING);
    if (files->count)
        dwarf_dealloc(unit->handle.debug, files->paths, DW_DLA_LIST);
    free(files->strings);
    buffer_deinit(&files->joined);
}

static bool is_absolute(const char *path) {
    return path[0] == '/' || path[0] == '\\' || (isalpha((unsigned char)path[0]) && path[1] == ':');
}

static uint32_t file_string(struct files *files, uint32_t number, struct frame_table *table) {
    uint32_t index = number - files->first_number;
    if (index >= (uint64_t)files->count)
        return 0;
    if (files->strings[index])
        return files->strings[index];
    struct str path = str_from(files->paths[index]);
    files->joined.size = 0;
    buffer_append_str(&files->joined, files->directory);
    if (files->directory.size && !str_ends_with(files->directory, STR("/")))
        buffer_append_byte(&files->joined, '/');
    // In DWARF 5 the unit's directory is the table's first, so a path may start with it even if it is relative.
    if (is_absolute(path.data) || (files->first_number == 0 && str_starts_with(path, buffer_view(&files->joined))))
        files->joined.size = 0;
    buffer_append_str(&files->joined, path);
    return files->strings[index] = string_pool_add(&table->strings, buffer_view(&files->joined));
}

// Moves `*spans` past what ends by `at`. Returns the span that holds `at`, if any, and lowers `*end` to the next edge.
static const struct span *step_to(struct spans *spans, uint64_t at, uint64_t *end) {
    while (spans->count && spans->items[0].end <= at)
        *spans = (struct spans){spans->items + 1, spans->count - 1};
    if (!spans->count)
        return NULL;
    bool holds = spans->items[0].start <= at;
    uint64_t edge = holds ? spans->items[0].end : spans->items[0].start;
    *end = edge < *end ? edge : *end;
    return holds ? spans->items : NULL;
}

static void add_rows(struct spans scopes, const struct line_rows *lines, struct frame_table *out) {
    struct spans positions = spans_of(&lines->spans);
    for (uint64_t at = 0, end = 0; scopes.count || positions.count; at = end) {
        end = UINT64_MAX;
        const struct span *scope = step_to(&scopes, at, &end), *position = step_to(&positions, at, &end);
        if (!scope && !position)
            continue;
        struct row row = {at, end, scope ? (uint32_t)scope->value : NO_SCOPE,
                          position ? lines->positions.items[position->value] : (struct source_position){0}};
        struct row *last = out->rows.count ? vec_last(&out->rows) : NULL;
        if (last && last->end == at && last->scope == row.scope &&
            memcmp(&last->position, &row.position, sizeof row.position) == 0)
            last->end = end;
        else
            vec_push(&out->rows, row);
    }
}

void unit_read_frames(struct unit *unit, struct unit *contents, struct spans wanted, struct frame_table *out) {
    struct unit_scopes scopes = {0};
    struct line_rows lines = {0};
    struct files files;
    unit_read_scopes(contents, wanted, out, &scopes);
    read_lines(unit, wanted, &scopes, &lines);
    files_init(&files, unit, lines.version);
    vec_for (scope, &out->scopes)
        if (scope->parent != NO_SCOPE)
            scope->call.file = file_string(&files, scope->call.file, out);
    vec_for (position, &lines.positions)
        position->file = file_string(&files, position->file, out);
    add_rows(spans_of(&scopes.innermost), &lines, out);
    files_deinit(&files, unit);
    line_rows_deinit(&lines);
    unit_scopes_deinit(&scopes);
}
