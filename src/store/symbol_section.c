#include "store/symbol_section.h"

#include "store/numbers.h"

enum { BLOCK_SYMBOLS = 24 };
enum { IS_STUB = 1, IS_FOLDED = 2, ENTRY_IS_EARLIER = 4, FLAG_BITS = 3 };

// Where the last symbol ended, and the number of its last name. Both start afresh in each block.
struct symbol_context {
    uint64_t address;
    uint32_t function;
};

static void write_symbol(const struct function_symbol *symbol, const uint32_t *functions,
                         struct symbol_context *context, struct buffer *out) {
    buffer_append_uleb(out, symbol->start - context->address);
    buffer_append_uleb(out, symbol->end - symbol->start);
    context->address = symbol->end;
    buffer_append_uleb(out, (symbol->name_count - 1) << FLAG_BITS | (symbol->is_stub ? IS_STUB : 0U) |
                                (symbol->is_folded ? IS_FOLDED : 0U) |
                                (symbol->entry != symbol->start ? ENTRY_IS_EARLIER : 0U));
    if (symbol->entry != symbol->start)
        buffer_append_uleb(out, symbol->start - symbol->entry);
    for (size_t i = 0; i < symbol->name_count; context->function = functions[i++])
        buffer_append_uleb(out, zigzag((int64_t)functions[i] - context->function));
}

void symbol_section_write(const function_symbol_list *symbols, const struct catalog *catalog,
                          struct section_writer *out) {
    const uint32_t *functions = catalog->function_of_symbol_name.items;
    struct symbol_context context = {0};
    for (size_t i = 0; i < symbols->count; functions += symbols->items[i++]->name_count) {
        if (i % BLOCK_SYMBOLS == 0) {
            context = (struct symbol_context){section_start_block(out, symbols->items[i]->start)};
            buffer_append_uleb(&out->bytes, symbols->count - i < BLOCK_SYMBOLS ? symbols->count - i : BLOCK_SYMBOLS);
        }
        write_symbol(symbols->items[i], functions, &context, &out->bytes);
    }
}

// Names are read when the symbol is first asked for.
struct stored_symbol {
    struct function_symbol symbol;
    uint32_t *functions;
};

static void decode_symbol(struct cursor *c, struct arena *arena, struct symbol_context *context,
                          struct stored_symbol *out) {
    struct function_symbol *symbol = &out->symbol;
    symbol->start = read_advance(c, &context->address);
    symbol->end = read_advance(c, &context->address);
    uint64_t flags = read_up_to(c, (uint64_t)cursor_left(c) << FLAG_BITS);
    symbol->is_stub = flags & IS_STUB;
    symbol->is_folded = flags & IS_FOLDED;
    symbol->entry = symbol->start - (flags & ENTRY_IS_EARLIER ? read_up_to(c, symbol->start) : 0);
    symbol->name_count = (size_t)(flags >> FLAG_BITS) + 1;
    out->functions = arena_alloc(arena, symbol->name_count, sizeof *out->functions);
    for (size_t i = 0; i < symbol->name_count; i++)
        out->functions[i] = context->function += (uint32_t)unzigzag(cursor_uleb(c));
    if (symbol->end == symbol->start)
        cursor_fail(c);
}

static void decode_symbols(struct cursor *c, struct arena *arena, struct kept_block *out) {
    out->count = (size_t)read_up_to(c, MOST_BLOCK_RECORDS);
    struct stored_symbol *symbols = out->items = arena_alloc(arena, out->count, sizeof *symbols);
    struct symbol_context context = {out->first_key};
    for (size_t i = 0; i < out->count && !c->failed; i++)
        decode_symbol(c, arena, &context, &symbols[i]);
    if (context.address - 1 > out->last_key)
        cursor_fail(c);
}

static const struct function_symbol *with_names(struct part_file *file, struct stored_symbol *stored) {
    if (stored->symbol.names)
        return &stored->symbol;
    struct str *names = arena_alloc(&file->arena, stored->symbol.name_count, sizeof *names);
    for (size_t i = 0; i < stored->symbol.name_count; i++) {
        struct catalog_function function;
        if (!catalog_read_function(file, stored->functions[i], &function))
            return NULL;
        names[i] = str_copy(&file->arena, function.name);
    }
    stored->symbol.names = names;
    return &stored->symbol;
}

static int compare_address_to_symbol(const void *address, const void *item) {
    const struct function_symbol *symbol = &((const struct stored_symbol *)item)->symbol;
    return *(const uint64_t *)address < symbol->start ? -1 : *(const uint64_t *)address >= symbol->end;
}

const struct function_symbol *symbol_section_find(struct part_file *file, uint64_t address) {
    const struct kept_block *block = part_file_keep(file, SECTION_SYMBOLS, address, decode_symbols);
    struct stored_symbol *found =
        block ? bsearch(&address, block->items, block->count, sizeof *found, compare_address_to_symbol) : NULL;
    return found ? with_names(file, found) : NULL;
}

void symbol_section_visit(struct part_file *file) {
    const struct kept_block *block = NULL;
    do {
        block = part_file_keep(file, SECTION_SYMBOLS, block ? block->last_key + 1 : 0, decode_symbols);
        for (size_t i = 0; block && i < block->count; i++)
            with_names(file, (struct stored_symbol *)block->items + i);
    } while (block && block->last_key != UINT64_MAX);
}
