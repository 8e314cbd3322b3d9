#include "store/listing.h"

#include <inttypes.h>
#include <json.h>

#include "base/text.h"

enum column { COLUMN_ID, COLUMN_MACHINE, COLUMN_HOLDS, COLUMN_SIZE, COLUMN_ADDED, COLUMN_NAME, COLUMN_COUNT };

// A Go build ID is twice as long as others, and pushes only its own row to the right.
enum { WIDEST_COLUMN = 40 };

enum holding { HOLDS_CALLS, HOLDS_EXPORTS, HOLDS_SYMBOLS, HOLDS_SOME_LINES, HOLDS_LINES, HOLDS_UNREADABLE, HOLDINGS };

static const char *const holding_names[] = {"calls", "exports", "symbols", "some-lines", "lines", "unreadable"};

struct str listing_size(struct arena *arena, uint64_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    if (bytes < 1024)
        return str_format(arena, "%" PRIu64 " B", bytes);
    double size = (double)bytes / 1024;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    return str_format(arena, "%.1f %s", size, units[unit]);
}

struct str listing_title(struct arena *arena, const struct inventory_entry *entry) {
    if (!entry->names.count)
        return entry->id;
    return str_format(arena, "%.*s (%.*s)", STR_ARG(entry->id), STR_ARG(entry->names.items[0]));
}

static str_list holdings_of(const struct inventory_part *parts, size_t count) {
    bool holds[HOLDINGS] = {0};
    for (const struct inventory_part *part = parts; part < parts + count; part++) {
        holds[HOLDS_CALLS] |= part->identity.has_code;
        holds[HOLDS_EXPORTS] |= part->identity.symbols == SYMBOLS_EXPORTED;
        holds[HOLDS_SYMBOLS] |= part->identity.symbols == SYMBOLS_ALL;
        holds[part->problem.size ? HOLDS_SOME_LINES : HOLDS_LINES] |= part->identity.has_lines;
        holds[HOLDS_UNREADABLE] |= !part->is_readable;
    }
    holds[HOLDS_EXPORTS] &= !holds[HOLDS_SYMBOLS];
    holds[HOLDS_SOME_LINES] &= !holds[HOLDS_LINES];
    str_list words = {0};
    for (size_t i = 0; i < HOLDINGS; i++)
        if (holds[i])
            vec_push(&words, str_from(holding_names[i]));
    return words;
}

// NULL if no part says.
static const char *machine_of(const struct inventory_entry *entry) {
    const char *name = NULL;
    vec_for (part, &entry->parts)
        if (part->is_readable && (!name || part->identity.machine != MACHINE_OTHER))
            name = machine_name(part->identity.machine);
    return name;
}

static struct str date_of(struct arena *arena, struct timespec when) {
    char text[64] = "";
    struct tm fields;
    if (gmtime_r(&when.tv_sec, &fields))
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &fields);
    return str_copy(arena, str_from(text));
}

// Printable, with commas between the words, or "-" for none.
static struct str joined(struct arena *arena, const struct str *words, size_t count) {
    struct buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_append_str(&text, i ? STR(",") : STR(""));
        text_append_printable(&text, words[i]);
    }
    struct str copy = str_copy(arena, count ? buffer_view(&text) : STR("-"));
    buffer_deinit(&text);
    return copy;
}

struct table_row {
    struct str cells[COLUMN_COUNT];
};

static struct table_row row_of(struct arena *arena, const struct inventory_entry *entry) {
    str_list holdings = holdings_of(entry->parts.items, entry->parts.count);
    struct table_row row = {{joined(arena, &entry->id, 1), str_from(machine_of(entry) ? machine_of(entry) : "-"),
                             joined(arena, holdings.items, holdings.count), listing_size(arena, entry->size),
                             date_of(arena, entry->added), joined(arena, entry->names.items, entry->names.count)}};
    vec_deinit(&holdings);
    return row;
}

static int compare_rows(const void *left, const void *right) {
    const struct table_row *a = left, *b = right;
    int order = str_compare(a->cells[COLUMN_ADDED], b->cells[COLUMN_ADDED]);
    return order ? order : str_compare(a->cells[COLUMN_ID], b->cells[COLUMN_ID]);
}

static void write_row(const struct table_row *row, const size_t *widths, struct buffer *out) {
    for (size_t column = 0; column < COLUMN_NAME; column++)
        buffer_format(out, "%*.*s  ", (column == COLUMN_SIZE ? 1 : -1) * (int)widths[column],
                      STR_ARG(row->cells[column]));
    buffer_format(out, "%.*s\n", STR_ARG(row->cells[COLUMN_NAME]));
}

void listing_write_table(const struct inventory *inventory, struct buffer *out) {
    if (!inventory->entries.count)
        return;
    struct arena arena = {0};
    VEC(struct table_row) rows = {0};
    vec_push(&rows,
             (struct table_row){{STR("ID"), STR("MACHINE"), STR("HOLDS"), STR("SIZE"), STR("ADDED"), STR("NAME")}});
    vec_for (entry, &inventory->entries)
        vec_push(&rows, row_of(&arena, entry));
    qsort(rows.items + 1, rows.count - 1, sizeof *rows.items, compare_rows);
    size_t widths[COLUMN_COUNT] = {0};
    vec_for (row, &rows)
        for (size_t column = 0; column < COLUMN_COUNT; column++)
            if (row->cells[column].size > widths[column] && row->cells[column].size <= WIDEST_COLUMN)
                widths[column] = row->cells[column].size;
    vec_for (row, &rows)
        write_row(row, widths, out);
    vec_deinit(&rows);
    arena_deinit(&arena);
}

static json_object *json_text(struct arena *arena, struct str text) {
    return text.size ? json_object_new_string(joined(arena, &text, 1).data) : NULL;
}

static json_object *json_texts(struct arena *arena, const str_list *texts) {
    json_object *array = json_object_new_array();
    vec_for (text, texts)
        json_object_array_add(array, json_text(arena, *text));
    return array;
}

// What an entry and each of its parts both have.
static void add_contents(struct arena *arena, json_object *object, str_list holdings, uint64_t size,
                         struct timespec added) {
    json_object_object_add(object, "holds", json_texts(arena, &holdings));
    json_object_object_add(object, "size", json_object_new_int64((int64_t)size));
    json_object_object_add(object, "added", json_text(arena, date_of(arena, added)));
    vec_deinit(&holdings);
}

static json_object *json_part(struct arena *arena, const struct inventory_part *part) {
    json_object *object = json_object_new_object();
    const char *format = part->is_readable ? object_format_name(part->identity.format) : NULL;
    json_object_object_add(object, "path", json_text(arena, part->path));
    json_object_object_add(object, "format", json_text(arena, str_from(format)));
    add_contents(arena, object, holdings_of(part, 1), part->size, part->added);
    json_object_object_add(object, "problem", json_text(arena, part->problem));
    return object;
}

static json_object *json_entry(struct arena *arena, const struct inventory_entry *entry) {
    json_object *object = json_object_new_object(), *parts = json_object_new_array();
    json_object_object_add(object, "id", json_text(arena, entry->id));
    json_object_object_add(object, "names", json_texts(arena, &entry->names));
    json_object_object_add(object, "machine", json_text(arena, str_from(machine_of(entry))));
    add_contents(arena, object, holdings_of(entry->parts.items, entry->parts.count), entry->size, entry->added);
    vec_for (part, &entry->parts)
        json_object_array_add(parts, json_part(arena, part));
    json_object_object_add(object, "parts", parts);
    return object;
}

void listing_write_json(const struct inventory *inventory, struct buffer *out) {
    struct arena arena = {0};
    json_object *entries = json_object_new_array();
    vec_for (entry, &inventory->entries)
        json_object_array_add(entries, json_entry(&arena, entry));
    int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    buffer_append_str(out, str_from(json_object_to_json_string_ext(entries, style)));
    buffer_append_byte(out, '\n');
    json_object_put(entries);
    arena_deinit(&arena);
}
