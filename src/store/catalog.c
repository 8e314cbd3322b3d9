#include "store/catalog.h"

#include "store/numbers.h"

enum { BLOCK_BYTES = 512 };

#define UNNUMBERED UINT32_MAX

struct numbering {
    struct catalog *catalog;
    const struct frame_table *frames;
    uint32_t *first_function;         // For each string: the first function of that name.
    struct hash_map later_functions;  // By name and start line.
    VEC(uint32_t) votes;              // For each function: the lead of its file over the others.
    VEC(uint32_t) new_scopes;
};

static uint32_t *unnumbered(size_t count) {
    return memset(memory_zeroed(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

static uint32_t add_function(struct numbering *numbering, struct str name, uint32_t start_line) {
    vec_push(&numbering->catalog->functions, (struct catalog_function){name, start_line});
    vec_push(&numbering->votes, 0);
    return (uint32_t)numbering->votes.count - 1;
}

static uint32_t number_function(struct numbering *numbering, const struct scope *scope) {
    uint32_t next = (uint32_t)numbering->votes.count, *first = &numbering->first_function[scope->name];
    if (*first == UNNUMBERED)
        *first = next;
    uint32_t number = *first;
    if (number != next && numbering->catalog->functions.items[number].start_line != scope->start_line)
        number = hash_map_add(&numbering->later_functions, (uint64_t)scope->name << 32 | scope->start_line, next);
    if (number == next)
        add_function(numbering, string_pool_get(&numbering->frames->strings, scope->name), scope->start_line);
    return number;
}

// Notes that some code of `scope` is from the file `string`. A majority vote picks each function's file.
static void use_file(struct numbering *numbering, uint32_t scope, uint32_t string) {
    struct catalog *catalog = numbering->catalog;
    if (string && !catalog->file_of_string[string]) {
        vec_push(&catalog->files, string_pool_get(&numbering->frames->strings, string));
        catalog->file_of_string[string] = (uint32_t)catalog->files.count;
    }
    if (scope == NO_SCOPE)
        return;
    uint32_t number = catalog->function_of_scope[scope], file = catalog->file_of_string[string];
    uint32_t *votes = &numbering->votes.items[number], *leader = &catalog->functions.items[number].file;
    if (!*votes)  // NOLINT(clang-analyzer-core.NullDereference): the scope's function was added before.
        *leader = file;
    *votes = *leader == file ? *votes + 1 : *votes - 1;
}

static void number_row(struct numbering *numbering, const struct row *row) {
    const struct scope *scopes = numbering->frames->scopes.items;
    uint32_t *function_of_scope = numbering->catalog->function_of_scope;
    for (uint32_t at = row->scope; at != NO_SCOPE && function_of_scope[at] == UNNUMBERED; at = scopes[at].parent)
        vec_push(&numbering->new_scopes, at);
    while (numbering->new_scopes.count) {
        uint32_t at = numbering->new_scopes.items[--numbering->new_scopes.count];
        function_of_scope[at] = number_function(numbering, &scopes[at]);
        use_file(numbering, scopes[at].parent, scopes[at].call.file);
    }
    use_file(numbering, row->scope, row->position.file);
}

static void number_symbol(struct numbering *numbering, const struct function_symbol *symbol) {
    for (size_t i = 0; i < symbol->name_count; i++) {
        uint32_t string = string_pool_find(&numbering->frames->strings, symbol->names[i]);
        uint32_t number = string == HASH_MAP_ABSENT ? UNNUMBERED : numbering->first_function[string];
        if (number == UNNUMBERED)
            number = add_function(numbering, symbol->names[i], 0);
        vec_push(&numbering->catalog->function_of_symbol_name, number);
    }
}

void catalog_init(struct catalog *catalog, const struct frame_table *frames, const function_symbol_list *symbols) {
    size_t string_count = string_pool_count(&frames->strings), next_symbol = 0;
    *catalog = (struct catalog){.function_of_scope = unnumbered(frames->scopes.count),
                                .file_of_string = memory_zeroed(string_count, sizeof(uint32_t))};
    struct numbering numbering = {.catalog = catalog, .frames = frames, .first_function = unnumbered(string_count)};
    vec_for (row, &frames->rows) {
        while (next_symbol < symbols->count && symbols->items[next_symbol]->start < row->start)
            number_symbol(&numbering, symbols->items[next_symbol++]);
        number_row(&numbering, row);
    }
    while (next_symbol < symbols->count)
        number_symbol(&numbering, symbols->items[next_symbol++]);
    free(numbering.first_function);
    hash_map_deinit(&numbering.later_functions);
    vec_deinit(&numbering.votes);
    vec_deinit(&numbering.new_scopes);
}

void catalog_deinit(struct catalog *catalog) {
    vec_deinit(&catalog->functions);
    vec_deinit(&catalog->files);
    free(catalog->function_of_scope);
    free(catalog->file_of_string);
    vec_deinit(&catalog->function_of_symbol_name);
}

static void start_record(struct section_writer *section, size_t number, struct str text) {
    if (!section->starts.count || section_block_size(section) >= BLOCK_BYTES)
        section_start_block(section, number);
    buffer_append_counted(&section->bytes, text);
}

void catalog_write(const struct catalog *catalog, struct section_writer *files, struct section_writer *functions) {
    for (size_t i = 0; i < catalog->files.count; i++)
        start_record(files, i, catalog->files.items[i]);
    for (size_t i = 0; i < catalog->functions.count; i++) {
        const struct catalog_function *function = &catalog->functions.items[i];
        start_record(functions, i, function->name);
        buffer_append_uleb(&functions->bytes, function->start_line);
        buffer_append_uleb(&functions->bytes, function->file);
    }
}

bool catalog_read_function(struct part_file *file, uint32_t number, struct catalog_function *out) {
    const struct block *block = part_file_read(file, SECTION_FUNCTIONS, number);
    if (!block || number - block->first_key >= MOST_BLOCK_RECORDS)
        return part_file_reject(file);
    struct cursor c = cursor_over(block->bytes, false);
    for (uint64_t at = block->first_key; at <= number; at++) {
        out->name = cursor_counted(&c);
        out->start_line = read_u32(&c);
        out->file = read_u32(&c);
    }
    return !c.failed || part_file_reject(file);
}

static void decode_files(struct cursor *c, struct arena *arena, struct kept_block *out) {
    str_list paths = {0};
    while (cursor_left(c) && paths.count < MOST_BLOCK_RECORDS)
        vec_push(&paths, str_copy(arena, cursor_counted(c)));
    out->items = arena_copy(arena, paths.items, paths.count * sizeof *paths.items);
    out->count = paths.count;
    vec_deinit(&paths);
}

bool catalog_read_file(struct part_file *file, uint32_t number, struct str *out) {
    *out = (struct str){0};
    if (!number)
        return true;
    const struct kept_block *block = part_file_keep(file, SECTION_FILES, number - 1, decode_files);
    if (!block || number - 1 - block->first_key >= block->count)
        return part_file_reject(file);
    *out = ((const struct str *)block->items)[number - 1 - block->first_key];
    return true;
}
