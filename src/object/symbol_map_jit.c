// A JIT appends to its map and never takes a line back, so where it reused memory, entries overlap.
// Neither the map nor a profile says which was there when a sample was taken. Such addresses get no name.
#include "base/string_pool.h"
#include "object/symbol_map.h"

void jit_map_read(struct object *object, const map_line_list *lines, symbol_list *out) {
    // Flattening keeps the lowest value. With the names numbered both ways, it finds each address's first and last.
    struct string_pool names = {0};
    span_list first = {0}, last = {0}, pieces = {0};
    vec_for (line, lines) {
        uint32_t number = string_pool_borrow(&names, line->name);
        vec_push(&first, (struct span){line->address, line->address + line->size, number});
        vec_push(&last, (struct span){line->address, line->address + line->size, UINT32_MAX - number});
    }
    span_list_flatten(&first);
    span_list_flatten(&last);
    vec_for (span, &last)
        span_list_add_clipped(&pieces, *span, spans_of(&first));
    const char **copies = memory_zeroed(string_pool_count(&names), sizeof *copies);
    vec_for (piece, &pieces) {
        uint64_t number = spans_find(spans_of(&first), piece->start)->value;
        if (number != UINT32_MAX - piece->value)
            continue;
        if (!copies[number])
            copies[number] = str_copy(&object->arena, string_pool_get(&names, number)).data;
        vec_push(out,
                 (struct symbol){.address = piece->start, .size = piece->end - piece->start, .name = copies[number]});
    }
    free(copies);
    vec_deinit(&first);
    vec_deinit(&last);
    vec_deinit(&pieces);
    string_pool_deinit(&names);
}
