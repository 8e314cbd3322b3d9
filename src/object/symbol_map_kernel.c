// The kernel lists addresses without sizes. A function reaches to the next symbol of any kind, where that is near and
// has the same owner. Else it reaches to the end of its page, which no other module shares.
#include "object/symbol_map.h"

enum { PAGE_BYTES = 4096, LONGEST_FUNCTION = 256 << 10 };

struct kernel_map {
    struct span text, init_text;  // An end is 0 if the map does not state it.
};

// The linker defines these at the edges of code. They end a function, and name none.
static bool is_marker(struct str name) {
    static const char *const whole[] = {"_text", "_stext", "_etext", "_sinittext", "_einittext", "__init_begin"};
    static const char *const suffixes[] = {"text_start", "text_end", "thunk_start", "thunk_end"};
    if (name.data[0] != '_')
        return false;
    for (size_t i = 0; i < COUNT_OF(whole); i++)
        if (str_equal(name, str_from(whole[i])))
            return true;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (str_starts_with(name, STR("__")) && str_ends_with(name, str_from(suffixes[i])))
            return true;
    return str_starts_with(name, STR("__start_")) || str_starts_with(name, STR("__stop_"));
}

// These lie inside functions: Arm's $x and $d, and the assembler's local labels.
static bool is_label(struct str name) {
    return name.data[0] == '$' || str_starts_with(name, STR(".L"));
}

static uint64_t address_of(const map_line_list *lines, struct str name) {
    vec_for (line, lines)
        if (!line->module.size && str_equal(line->name, name))
            return line->address;
    return 0;
}

// Some machines type read-only data as text too, and weak data has the type of weak code.
static bool is_function(const struct kernel_map *map, const struct map_line *line) {
    if (!strchr("tTwW", line->type) || is_marker(line->name))
        return false;
    bool is_in_text = line->address >= map->text.start && line->address < map->text.end;
    bool is_in_init_text = line->address >= map->init_text.start && line->address < map->init_text.end;
    return line->module.size || !map->text.end || is_in_text || is_in_init_text;
}

// `next` is the first symbol at a higher address, or NULL.
static uint64_t size_of(const struct map_line *line, const struct map_line *next) {
    uint64_t to_page_end = PAGE_BYTES - line->address % PAGE_BYTES;
    uint64_t distance = (next ? next->address : UINT64_MAX) - line->address;
    bool is_neighbour = next && distance <= LONGEST_FUNCTION && str_equal(line->module, next->module);
    // Without _etext nothing says where the kernel's own text ends, and BPF programs do share pages.
    if (!is_neighbour && (!line->module.size || str_equal(line->module, STR("[bpf]"))))
        return distance > 0;
    return is_neighbour || distance < to_page_end ? distance : to_page_end;
}

void kernel_map_read(struct object *object, const map_line_list *lines, symbol_list *out) {
    struct identity *identity = &object->identity;
    identity->kernel_text = address_of(lines, STR("_text"));
    identity->kernel_stext = address_of(lines, STR("_stext"));
    struct kernel_map map = {.text = {identity->kernel_text ? identity->kernel_text : identity->kernel_stext,
                                      address_of(lines, STR("_etext"))},
                             .init_text = {address_of(lines, STR("_sinittext")), address_of(lines, STR("_einittext"))}};
    span_list by_address = {0};
    for (size_t i = 0; i < lines->count; i++)
        if (!is_label(lines->items[i].name))
            vec_push(&by_address, (struct span){lines->items[i].address, lines->items[i].address, i});
    span_list_sort(&by_address);
    for (size_t i = 0, next = 0; i < by_address.count; i++) {
        const struct map_line *line = &lines->items[by_address.items[i].value];
        while (next < by_address.count && by_address.items[next].start <= line->address)
            next++;
        uint64_t size = size_of(line, next < by_address.count ? &lines->items[by_address.items[next].value] : NULL);
        if (size && is_function(&map, line))
            vec_push(out, (struct symbol){.address = line->address,
                                          .size = size,
                                          .name = str_copy(&object->arena, line->name).data,
                                          .binding = line->type == 'T'   ? BINDING_GLOBAL
                                                     : line->type == 't' ? BINDING_LOCAL
                                                                         : BINDING_WEAK});
    }
    vec_deinit(&by_address);
}
