// A co-process asks for one address after another, and each reading costs a worker and a walk through a unit.
// So a whole function is read at its first address, and kept for the others.
#include "resolve/resolver.h"

enum { WINDOW = 16 << 10 };  // A longer function is read in pieces.

static struct span piece_around(const struct binary *binary, uint64_t address) {
    struct function_symbol symbol;
    if (!binary_function_at(binary, address, &symbol))
        return (struct span){address, address + 1};
    uint64_t start = address - (address - symbol.start) % WINDOW;
    return (struct span){start, symbol.end - start < WINDOW ? symbol.end : start + WINDOW};
}

// Its names are demangled along with the first that is needed, which saves a worker for each of the others.
static struct str read_piece(struct resolver *resolver, const struct binary *binary, struct span piece) {
    struct frame_table table = {0};
    binary_read_frames(binary, (struct spans){&piece, 1}, &table);
    vec_for (scope, &table.scopes)
        spellings_add(&resolver->spellings, string_pool_get(&table.strings, scope->name));
    struct buffer encoded = {0};
    frame_table_encode(&table, &encoded);
    struct str kept = str_copy(&resolver->cache.keys.arena, buffer_view(&encoded));
    buffer_deinit(&encoded);
    frame_table_deinit(&table);
    return kept;
}

void function_cache_read(struct resolver *resolver, struct lookup *lookup) {
    struct function_cache *cache = &resolver->cache;
    vec_for (address, &lookup->addresses) {
        struct span piece = piece_around(lookup->binary, *address);
        piece.value = lookup->binary->number;
        uint32_t index = string_pool_add(&cache->keys, (struct str){(const char *)&piece, sizeof piece}) - 1;
        if (index == cache->tables.count)
            vec_push(&cache->tables, read_piece(resolver, lookup->binary, piece));
        frame_table_merge(&lookup->table, cache->tables.items[index]);
    }
    frame_table_finish(&lookup->table);
}

void function_cache_deinit(struct function_cache *cache) {
    string_pool_deinit(&cache->keys);
    vec_deinit(&cache->tables);
}
