// Mach-O's symbols have no sizes. LC_FUNCTION_STARTS survives `strip`, and says where each function must end.
#include "object/macho.h"

enum { TYPE_EXTERNAL = 0x01, TYPE_IN_SECTION = 0x0e, TYPE_PRIVATE = 0x10, DESCRIPTION_WEAK = 0x80 };

size_t macho_symbol_count(const struct object *object) {
    return macho_state_of(object)->symbols.size / (8U + object->address_size);
}

struct macho_symbol macho_symbol_at(const struct object *object, size_t index) {
    const struct macho_state *state = macho_state_of(object);
    struct cursor c = cursor_at(state->symbols, (uint64_t)index * (8U + object->address_size), false);
    uint32_t name = cursor_u32(&c);
    struct macho_symbol symbol = {.name = name && name < state->names.size ? state->names.data + name : ""};
    symbol.type = cursor_u8(&c);
    symbol.section = cursor_u8(&c);
    symbol.description = cursor_u16(&c);
    symbol.value = cursor_uint(&c, object->address_size);
    return symbol;
}

const struct section *macho_code_section_of(const struct object *object, const struct macho_symbol *symbol) {
    if ((symbol->type & ~(TYPE_EXTERNAL | TYPE_PRIVATE)) != TYPE_IN_SECTION || !symbol->section ||
        symbol->section > object->sections.count)
        return NULL;
    const struct section *section = &object->sections.items[symbol->section - 1];
    return section->is_code && symbol->value - section->address < section->size ? section : NULL;
}

// NULL for what names no function: the assembler's labels, and the placeholder of the dyld shared cache.
static const char *function_name(const struct macho_symbol *symbol) {
    const char *name = symbol->name;
    if (strncmp(name, "ltmp", 4) == 0 || strcmp(name, "<redacted>") == 0)
        return NULL;
    name += name[0] == '_';
    return name[0] ? name : NULL;
}

// Each start becomes a span of one byte.
static span_list read_function_starts(const struct object *object) {
    const struct macho_state *state = macho_state_of(object);
    struct cursor c = cursor_over(state->function_starts, false);
    uint64_t thumb_bit = object->identity.machine == MACHINE_ARM;
    span_list starts = {0};
    for (uint64_t at = state->text_address, step; (step = cursor_uleb(&c)) && step < UINT64_MAX - at;) {
        at += step;
        vec_push(&starts, (struct span){at & ~thumb_bit, (at & ~thumb_bit) + 1, 0});
    }
    span_list_flatten(&starts);
    return starts;
}

static enum symbol_binding binding_of(const struct macho_symbol *symbol) {
    if (!(symbol->type & TYPE_EXTERNAL))
        return BINDING_LOCAL;
    return symbol->description & DESCRIPTION_WEAK ? BINDING_WEAK : BINDING_GLOBAL;
}

static void read_stubs(struct object *object, symbol_list *out) {
    const struct macho_state *state = macho_state_of(object);
    size_t budget = object->bytes.size;  // Stubs that share one long name must not fill the memory.
    vec_for (stubs, &state->stubs) {
        const struct section *section = &object->sections.items[stubs->section];
        struct cursor c = cursor_at(state->indirect_symbols, 4 * (uint64_t)stubs->first_indirect, false);
        for (uint64_t i = 0; i < section->size / stubs->stub_size && cursor_left(&c); i++) {
            struct macho_symbol target = macho_symbol_at(object, cursor_u32(&c));
            struct str name = str_from(function_name(&target));
            if (name.size >= budget)
                return;
            budget -= name.size + 1;
            if (name.size)
                vec_push(out, (struct symbol){.address = section->address + i * stubs->stub_size,
                                              .size = stubs->stub_size,
                                              .name = str_format(&object->arena, "%.*s@plt", STR_ARG(name)).data,
                                              .is_stub = true});
        }
    }
}

void macho_read_symbols(struct object *object, symbol_list *out) {
    span_list starts = read_function_starts(object);
    bool may_reach = starts.count || macho_state_of(object)->lists_every_function;
    for (size_t i = 0, count = macho_symbol_count(object); i < count; i++) {
        struct macho_symbol symbol = macho_symbol_at(object, i);
        const struct section *section = macho_code_section_of(object, &symbol);
        const char *name = section ? function_name(&symbol) : NULL;
        if (!name)
            continue;
        uint64_t limit = may_reach ? section->address + section->size : symbol.value + 1;
        limit = spans_next_start(spans_of(&starts), symbol.value, limit);
        vec_push(out, (struct symbol){
                          .address = symbol.value, .limit = limit, .name = name, .binding = binding_of(&symbol)});
    }
    vec_deinit(&starts);
    read_stubs(object, out);
}
