#include "symbols/debug_map.h"

#include "base/workers.h"
#include "object/archive.h"
#include "object/macho.h"
#include "symbols/dwarf/dwarf.h"

enum { MOST_FAILURES = 16 };

struct listed_function {
    const char *name;
    uint64_t address, size;
    uint64_t address_in_object;  // Known once its object is verified.
};

struct listed_object {
    struct str path, member;  // From "libfoo.a(bar.o)". Without a member, the path is the object's own.
    uint64_t modified;        // 0 if the linker recorded no time.
    size_t first_function, end_function;
    size_t first_piece, end_piece;
};

// A worker keeps the last file open, since the members of an archive come one after another.
struct container {
    struct str listed_path;
    char *path;
    struct mapped_file file;
    archive_member_list members;  // A plain .o file is its own member, without a name.
};

struct debug_map {
    const struct object *binary;
    const struct companion_finder *finder;
    VEC(struct listed_function) functions;
    VEC(struct listed_object) objects;  // Only those that have pieces.
    span_list pieces;                   // The wanted parts of functions, with their indexes. Sorted by those.
    struct container container;
    struct frame_table *out;
};

// The search for one object.
struct attempt {
    struct debug_map *map;
    const struct listed_object *listed;
    struct object *found;
    struct error problem;
};

bool debug_map_is_present(const struct object *object) {
    return object->reader == &macho_reader && macho_state_of(object)->has_debug_map;
}

static struct listed_object parse_object_entry(const struct macho_symbol *entry, size_t first_function) {
    struct listed_object listed = {
        .path = str_from(entry->name), .modified = entry->value, .first_function = first_function};
    const char *open = strrchr(entry->name, '(');
    if (open && str_ends_with(listed.path, STR(")"))) {
        listed.member = (struct str){open + 1, strlen(open) - 2};
        listed.path.size = (size_t)(open - entry->name);
    }
    return listed;
}

// A function has two entries in a row: its name and address, then no name and its size.
static void read_entries(struct debug_map *map) {
    struct macho_symbol previous = {0};
    for (size_t i = 0, count = macho_symbol_count(map->binary); i < count; i++) {
        struct macho_symbol entry = macho_symbol_at(map->binary, i);
        if (entry.type == MACHO_STAB_OBJECT)
            vec_push(&map->objects, parse_object_entry(&entry, map->functions.count));
        if (entry.type == MACHO_STAB_FUNCTION && previous.type == MACHO_STAB_FUNCTION && !entry.name[0] &&
            previous.name[0] && entry.value && entry.value <= UINT64_MAX - previous.value && map->objects.count) {
            vec_push(&map->functions, (struct listed_function){previous.name, previous.value, entry.value});
            vec_last(&map->objects)->end_function = map->functions.count;
        }
        previous = entry;
    }
}

static int compare_pieces(const void *left, const void *right) {
    const struct span *a = left, *b = right;
    return a->value != b->value ? COMPARE(a->value, b->value) : COMPARE(a->start, b->start);
}

// Of functions that the linker folded into one, the first is taken.
static void choose_pieces(struct debug_map *map, struct spans wanted) {
    span_list code = {0};
    for (size_t i = 0; i < map->functions.count; i++) {
        const struct listed_function *function = &map->functions.items[i];
        vec_push(&code, (struct span){function->address, function->address + function->size, i});
    }
    span_list_flatten(&code);
    vec_for (span, &code)
        span_list_add_clipped(&map->pieces, *span, wanted);
    vec_deinit(&code);
    vec_sort(&map->pieces, compare_pieces);
    size_t kept = 0, piece = 0;
    vec_for (listed, &map->objects) {
        listed->first_piece = piece;
        while (piece < map->pieces.count && map->pieces.items[piece].value < listed->end_function)
            piece++;
        listed->end_piece = piece;
        if (listed->first_piece < piece)
            map->objects.items[kept++] = *listed;
    }
    map->objects.count = kept;
}

// The linker cuts a section at each symbol, and lists the size of each cut. Finds the functions' addresses on the way.
static bool has_listed_functions(struct debug_map *map, const struct listed_object *listed, struct object *object) {
    struct string_pool names = {0};
    span_list extents = {0}, starts = {0};  // An extent for each name, up to its section's end.
    for (size_t i = 0, count = macho_symbol_count(object); i < count; i++) {
        struct macho_symbol symbol = macho_symbol_at(object, i);
        const struct section *section = macho_code_section_of(object, &symbol);
        if (!section)
            continue;
        vec_push(&starts, (struct span){symbol.value, symbol.value + 1, 0});
        if (string_pool_borrow(&names, str_from(symbol.name)) > extents.count)
            vec_push(&extents, (struct span){symbol.value, section->address + section->size, 0});
    }
    span_list_flatten(&starts);
    size_t index = listed->first_function;
    for (; index < listed->end_function; index++) {
        struct listed_function *function = &map->functions.items[index];
        uint32_t number = string_pool_find(&names, str_from(function->name));
        if (!number || number > extents.count)
            break;
        struct span extent = extents.items[number - 1];
        if (spans_next_start(spans_of(&starts), extent.start, extent.end) - extent.start != function->size)
            break;
        function->address_in_object = extent.start;
    }
    string_pool_deinit(&names);
    vec_deinit(&extents);
    vec_deinit(&starts);
    return index == listed->end_function;
}

// An archive may hold several members of one name.
static bool take_member(struct attempt *attempt) {
    const struct listed_object *listed = attempt->listed;
    const struct container *container = &attempt->map->container;
    vec_for (member, &container->members) {
        struct object *object;
        if (!str_equal(member->name, listed->member) ||
            object_open_bytes(container->path, member->bytes, 0, OBJECT_FOUND, &object, &attempt->problem) !=
                OBJECT_OPENED)
            continue;
        bool is_on_time = !listed->modified || member->modified == listed->modified;
        if (is_on_time && object->reader == &macho_reader &&
            macho_state_of(object)->cpu == macho_state_of(attempt->map->binary)->cpu &&
            has_listed_functions(attempt->map, listed, object)) {
            attempt->found = object;
            return true;
        }
        error_set(&attempt->problem, "%s is stale: its %s since the link",
                  path_base_name(str_from(container->path)).data,
                  is_on_time ? "functions have changed" : "modification time has changed");
        object_close(object);
    }
    return false;
}

static void container_deinit(struct container *container) {
    free(container->path);
    mapped_file_deinit(&container->file);
    vec_deinit(&container->members);
    *container = (struct container){0};
}

static bool accept_path(void *context, const char *path) {
    struct attempt *attempt = context;
    struct container *container = &attempt->map->container;
    struct error ignored;
    container_deinit(container);
    if (!mapped_file_init(&container->file, path, &ignored))
        return false;
    container->path = strcpy(memory_zeroed(strlen(path) + 1, 1), path);
    struct str bytes = macho_slice_for_cpu(container->file.bytes, macho_state_of(attempt->map->binary)->cpu);
    if (attempt->listed->member.size)
        archive_read_members(bytes, &container->members);
    else
        vec_push(&container->members,
                 (struct archive_member){.bytes = bytes, .modified = (uint64_t)container->file.status.st_mtime});
    if (!take_member(attempt))
        return false;
    container->listed_path = attempt->listed->path;
    return true;
}

static bool find_object(struct attempt *attempt) {
    struct debug_map *map = attempt->map;
    error_set(&attempt->problem, "it was not found");
    if (str_equal(map->container.listed_path, attempt->listed->path) && take_member(attempt))
        return true;
    struct companion_request request = {.kind = COMPANION_OBJECT,
                                        .owner = map->binary->path,
                                        .path = attempt->listed->path,
                                        .accept = accept_path,
                                        .context = attempt};
    return map->finder->find(map->finder->context, &request);
}

// Turns rows at the object's addresses into rows at the binary's. A piece's value is the distance between them.
static void move_rows(struct frame_table *table, const span_list *pieces) {
    struct frame_table moved = {0};
    const struct row *rows = table->rows.items;
    size_t first = 0;
    vec_for (piece, pieces) {
        while (first < table->rows.count && rows[first].end <= piece->start)
            first++;
        for (size_t i = first; i < table->rows.count && rows[i].start < piece->end; i++) {
            struct row row = rows[i];
            row.start = (row.start > piece->start ? row.start : piece->start) + piece->value;
            row.end = (row.end < piece->end ? row.end : piece->end) + piece->value;
            vec_push(&moved.rows, row);
        }
    }
    vec_deinit(&table->rows);
    table->rows = moved.rows;
}

static void read_object(const struct attempt *attempt, struct frame_table *out) {
    const struct debug_map *map = attempt->map;
    span_list pieces = {0};
    for (size_t i = attempt->listed->first_piece; i < attempt->listed->end_piece; i++) {
        const struct span *piece = &map->pieces.items[i];
        const struct listed_function *function = &map->functions.items[piece->value];
        uint64_t distance = function->address - function->address_in_object;
        vec_push(&pieces, (struct span){piece->start - distance, piece->end - distance, distance});
    }
    span_list_flatten(&pieces);
    workers_allow_time(attempt->found->bytes.size);
    struct dwarf *dwarf = dwarf_reader_open(attempt->found, map->finder);
    dwarf_read_frames(dwarf, spans_of(&pieces), out);
    dwarf_reader_close(dwarf);
    move_rows(out, &pieces);
    vec_deinit(&pieces);
}

static void note_unread(struct frame_table *table, const struct listed_object *listed, const char *why) {
    bool is_member = listed->member.size > 0;
    frame_table_note(table, "some lines are in %.*s%s%.*s%s, but %s", STR_ARG(listed->path), is_member ? "(" : "",
                     STR_ARG(listed->member), is_member ? ")" : "", why);
}

static void run_job(void *context, size_t index, struct buffer *result) {
    struct debug_map *map = context;
    struct attempt attempt = {.map = map, .listed = &map->objects.items[index]};
    struct frame_table table = {0};
    if (find_object(&attempt))
        read_object(&attempt, &table);
    else
        note_unread(&table, attempt.listed, attempt.problem.text);
    frame_table_encode(&table, result);
    frame_table_deinit(&table);
    object_close(attempt.found);
}

static void collect_job(void *context, size_t index, enum job_status status, struct str result) {
    struct debug_map *map = context;
    if (status != JOB_DONE || !frame_table_merge(map->out, result))
        note_unread(map->out, &map->objects.items[index], "it is damaged");
}

void debug_map_read_frames(const struct object *object, const struct companion_finder *finder, struct spans wanted,
                           struct frame_table *out) {
    struct debug_map map = {.binary = object, .finder = finder, .out = out};
    read_entries(&map);
    choose_pieces(&map, wanted);
    struct job_batch batch = {.count = map.objects.count,
                              .context = &map,
                              .run = run_job,
                              .collect = collect_job,
                              .failure_limit = MOST_FAILURES};
    struct error err;
    if (!workers_run(&batch, &err))
        frame_table_note(out, "its debug map cannot be used: %s", err.text);
    container_deinit(&map.container);
    vec_deinit(&map.functions);
    vec_deinit(&map.objects);
    vec_deinit(&map.pieces);
}
