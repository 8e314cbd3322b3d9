// A JIT appends to its map and never takes a line back, so where it reused memory, entries overlap.
// Neither the map nor a profile says which was there when a sample was taken. Such addresses get no name.
#include "base/string_pool.h"
#include "object/symbol_map.h"

void jit_map_read(struct object *object, const map_line_list *lines, symbol_list *out) {
    // Flattening keeps the lowest value. With the names numbered both ways, it finds each address's first and last.
    struct string_pool names = {0};
    VEC(const char *) copies = {0};  // Item n is name n + 1, with a NUL after it.
    span_list first = {0}, last = {0}, pieces = {0};
    vec_for (line, lines) {
        uint32_t number = string_pool_borrow(&names, line->name);
        if (number > copies.count)
            vec_push(&copies, str_copy(&object->arena, line->name).data);
        vec_push(&first, (struct span){line->address, line->address + line->size, number});
        vec_push(&last, (struct span){line->address, line->address + line->size, UINT32_MAX - number});
    }
    span_list_flatten(&first);
    span_list_flatten(&last);
    vec_for (span, &last)
        span_list_add_clipped(&pieces, *span, spans_of(&first));
    vec_for (piece, &pieces) {
        uint64_t number = spans_find(spans_of(&first), piece->start)->value;
        if (number == UINT32_MAX - piece->value && number - 1 < copies.count)
            vec_push(out, (struct symbol){.address = piece->start,
                                          .size = piece->end - piece->start,
                                          .name = copies.items[number - 1]});
    }
    vec_deinit(&copies);
    vec_deinit(&first);
    vec_deinit(&last);
    vec_deinit(&pieces);
    string_pool_deinit(&names);
}
