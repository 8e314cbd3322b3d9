#include "symbols/symbol_table.h"

#include "symbols/alias.h"

enum { MOST_ALIASES = 4096 };

// span_list_flatten() prefers low values. So a value counts down from the last symbol, and has a high bit set
// when the size was guessed.
#define SIZE_IS_GUESSED ((uint64_t)1 << 63)

static size_t group_end(const span_list *by_address, size_t first) {
    size_t end = first + 1;
    while (end < by_address->count && by_address->items[end].start == by_address->items[first].start)
        end++;
    return end;
}

static struct span stretch_of_group(const struct symbol_table *table, size_t first, size_t end) {
    const span_list *all = &table->by_address;
    struct span stretch = {all->items[first].start, all->items[first].start, all->count - first};
    for (size_t i = first; i < end; i++)
        if (all->items[i].end > stretch.end)
            stretch.end = all->items[i].end;
    if (stretch.end > stretch.start)
        return stretch;
    for (size_t i = first; i < end; i++)
        if (table->symbols.items[all->items[i].value].limit > stretch.end)
            stretch.end = table->symbols.items[all->items[i].value].limit;
    if (end < all->count && all->items[end].start < stretch.end)
        stretch.end = all->items[end].start;
    stretch.value |= SIZE_IS_GUESSED;
    return stretch;
}

void symbol_table_init(struct symbol_table *table, symbol_list *symbols) {
    *table = (struct symbol_table){.symbols = *symbols};
    *symbols = (symbol_list){0};
    vec_reserve(&table->by_address, table->symbols.count);
    for (size_t i = 0; i < table->symbols.count; i++) {
        const struct symbol *symbol = &table->symbols.items[i];
        vec_push(&table->by_address, (struct span){symbol->address, symbol->address + symbol->size, i});
    }
    span_list_sort(&table->by_address);
    vec_reserve(&table->stretches, table->by_address.count);
    uint64_t covered = 0;
    for (size_t first = 0, end; first < table->by_address.count; first = end) {
        end = group_end(&table->by_address, first);
        struct span stretch = stretch_of_group(table, first, end);
        bool is_label = (stretch.value & SIZE_IS_GUESSED) && stretch.start < covered;
        if (is_label || stretch.end <= stretch.start)
            continue;
        vec_push(&table->stretches, stretch);
        covered = stretch.end > covered ? stretch.end : covered;
    }
    span_list_flatten(&table->stretches);
    table->described = memory_zeroed(table->stretches.count, sizeof(const struct function_symbol *));
}

void symbol_table_deinit(struct symbol_table *table) {
    vec_deinit(&table->symbols);
    vec_deinit(&table->by_address);
    vec_deinit(&table->stretches);
    free(table->described);
    arena_deinit(&table->arena);
}

// Aliases of a smaller size than the longest mark something else, such as the function's first instruction.
static alias_list aliases_of_group(const struct symbol_table *table, size_t first) {
    const span_list *all = &table->by_address;
    size_t end = group_end(all, first);
    uint64_t longest = 0;
    for (size_t i = first; i < end; i++)
        longest = all->items[i].end > longest ? all->items[i].end : longest;
    alias_list aliases = {0};
    for (size_t i = first; i < end && aliases.count < MOST_ALIASES; i++) {
        const struct symbol *symbol = &table->symbols.items[all->items[i].value];
        if (all->items[i].end == longest && symbol->name[0])
            vec_push(&aliases, alias_of(symbol));
    }
    return aliases;
}

const struct function_symbol *symbol_table_get(struct symbol_table *table, size_t index) {
    if (table->described[index])
        return table->described[index];
    const struct span *stretch = &table->stretches.items[index];
    size_t first = table->by_address.count - (size_t)(stretch->value & ~SIZE_IS_GUESSED);
    alias_list aliases = aliases_of_group(table, first);
    if (!aliases.count)
        return NULL;
    aliases_rank(&aliases);
    struct str *names = arena_alloc(&table->arena, aliases.count, sizeof *names);
    for (size_t i = 0; i < aliases.count; i++)
        names[i] = aliases.items[i].name;
    struct function_symbol *function = arena_alloc(&table->arena, 1, sizeof *function);
    *function = (struct function_symbol){.start = stretch->start,
                                         .end = stretch->end,
                                         .entry = table->by_address.items[first].start,
                                         .names = names,
                                         .name_count = aliases.count,
                                         .is_stub = aliases.items[0].is_stub,
                                         .is_folded = aliases_are_folded(&aliases)};
    vec_deinit(&aliases);
    return table->described[index] = function;
}

const struct function_symbol *symbol_table_find(struct symbol_table *table, uint64_t address) {
    const struct span *stretch = spans_find(spans_of(&table->stretches), address);
    return stretch ? symbol_table_get(table, (size_t)(stretch - table->stretches.items)) : NULL;
}
