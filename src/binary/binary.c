#include "binary/binary.h"

#include "base/limits.h"

enum { COMPARED_WINDOWS = 32, WINDOW_BYTES = 2048, SMALLEST_PAGE = 4096 };

static const struct segment *first_code(const struct identity *identity) {
    for (size_t i = 0; i < identity->segment_count; i++)
        if (identity->segments[i].is_code)
            return &identity->segments[i];
    return NULL;
}

// Tools that rewrite a file move all of a segment (prelink), cut its front (Android's relocation packer),
// or drop the padding up to its last page (strip).
static bool find_shift(const struct identity *from, const struct identity *to, uint64_t *shift) {
    const struct segment *a = first_code(from), *b = first_code(to);
    if (!a || !b)
        return false;
    uint64_t a_end = a->address + a->memory_size, b_end = b->address + b->memory_size;
    uint64_t end = a_end > b_end ? a_end : b_end;
    *shift = a->memory_size == b->memory_size ? b->address - a->address : 0;
    return a->memory_size == b->memory_size || a_end == b_end ||
           (a->address == b->address && end % SMALLEST_PAGE == 0 && end - a_end + end - b_end < SMALLEST_PAGE);
}

static bool branches_agree(const branch_list *a, const branch_list *b, uint64_t shift) {
    for (size_t i = 0; a->count == b->count && i < a->count; i++) {
        const struct branch *x = &a->items[i], *y = &b->items[i];
        if (x->kind != y->kind || x->end + shift != y->end || x->target + (x->target ? shift : 0) != y->target)
            return false;
    }
    return a->count == b->count;
}

// Any change that moves code changes calls all over the binary, so a few windows are enough.
static bool calls_agree(struct part *a, struct part *b, uint64_t shift) {
    const struct segment *code = first_code(&a->identity);
    uint64_t step = code->memory_size / COMPARED_WINDOWS + 1, length = step < WINDOW_BYTES ? step : WINDOW_BYTES;
    branch_list of_a = {0}, of_b = {0};
    bool agree = true;
    for (uint64_t i = 0, at = code->address; agree && i < COMPARED_WINDOWS; i++, at += step) {
        of_a.count = of_b.count = 0;
        a->source->read_branches(a, at, at + length, &of_a);
        b->source->read_branches(b, at + shift, at + shift + length, &of_b);
        agree = branches_agree(&of_a, &of_b, shift);
    }
    vec_deinit(&of_a);
    vec_deinit(&of_b);
    return agree;
}

bool parts_have_same_code(struct part *a, struct part *b) {
    uint64_t shift;
    if (a == b)
        return true;
    return a->identity.machine == b->identity.machine && find_shift(&a->identity, &b->identity, &shift) &&
           (!a->identity.has_code || !b->identity.has_code || calls_agree(a, b, shift));
}

int part_richness(const struct part *part) {
    const struct identity *identity = &part->identity;
    int lines = identity->has_dwarf ? 2 : identity->has_lines;
    return (2 * lines + !part->is_incomplete) * (SYMBOLS_ALL + 1) + (int)identity->symbols;
}

struct binary binary_join(struct part *image, struct part *debug) {
    struct binary binary = {.image = image, .debug = debug};
    find_shift(&image->identity, &debug->identity, &binary.shift);
    return binary;
}

bool binary_has_all_symbols(const struct binary *binary) {
    return binary->image->identity.symbols == SYMBOLS_ALL || binary->debug->identity.symbols == SYMBOLS_ALL;
}

static bool function_in(struct part *part, uint64_t shift, uint64_t address, struct function_symbol *out) {
    const struct function_symbol *function = part->source->function_at(part, address + shift);
    if (!function)
        return false;
    *out = *function;
    out->start -= shift;
    out->end -= shift;
    out->entry -= shift;
    return true;
}

// Only the file that ran knows its stubs.
bool binary_function_at(const struct binary *binary, uint64_t address, struct function_symbol *out) {
    return (binary->debug != binary->image && binary->debug->identity.symbols == SYMBOLS_ALL &&
            function_in(binary->debug, binary->shift, address, out)) ||
           function_in(binary->image, 0, address, out);
}

bool binary_knows_branches(const struct binary *binary) {
    return binary->image->identity.has_code && branch_machine_is_known(binary->image->identity.machine);
}

void binary_read_branches(const struct binary *binary, uint64_t first, uint64_t last, branch_list *out) {
    out->count = 0;
    binary->image->source->read_branches(binary->image, first, last, out);
}

bool binary_states_calls_only(const struct binary *binary) {
    return !binary->image->identity.has_code && branch_machine_is_known(binary->image->identity.machine);
}

span_list binary_read_stated_calls(const struct binary *binary, struct spans code) {
    struct frame_table table = {.wants_calls = true};
    if (code.count)
        binary->image->source->read_frames(binary->image, code, &table);
    span_list calls = table.calls;
    table.calls = (span_list){0};
    frame_table_deinit(&table);
    return calls;
}

void binary_read_frames(const struct binary *binary, struct spans addresses, struct frame_table *out) {
    span_list shifted = {0};
    vec_reserve(&shifted, addresses.count);
    for (size_t i = 0; i < addresses.count; i++)
        vec_push(&shifted,
                 (struct span){addresses.items[i].start + binary->shift, addresses.items[i].end + binary->shift, 0});
    span_list_flatten(&shifted);
    binary->debug->source->read_frames(binary->debug, spans_of(&shifted), out);
    vec_deinit(&shifted);
}

// The symbol has the last word: it tells a clone from its original, and -g1 leaves DWARF only short names.
// But in folded code the lines are those of one function, which DWARF names.
static struct str name_of_function(const struct function_symbol *symbol, struct str from_lines) {
    for (size_t i = 0; symbol->is_folded && i < symbol->name_count; i++)
        if (str_equal(symbol->names[i], from_lines))
            return from_lines;
    return symbol->names[0];
}

bool binary_frames_at(const struct binary *binary, struct frame_table *table, uint64_t address, frame_list *out) {
    struct function_symbol symbol = {0};
    bool has_symbol = binary_function_at(binary, address, &symbol);
    const struct row *row = symbol.is_stub ? NULL : frame_table_find(table, address + binary->shift);
    size_t first = out->count;
    struct frame frame = {.position = row ? row->position : (struct source_position){0}};
    for (uint32_t index = row ? row->scope : NO_SCOPE; index != NO_SCOPE;) {
        const struct scope *scope = &table->scopes.items[index];
        frame.name = scope->name;
        frame.start_line = scope->start_line;
        index = scope->parent;
        if (index == NO_SCOPE)
            break;
        if (frame.name && out->count - first < LIMIT_INLINE_DEPTH)
            vec_push(out, frame);
        frame.position = scope->call;
    }
    struct str from_lines = string_pool_get(&table->strings, frame.name);
    struct str name = has_symbol ? name_of_function(&symbol, from_lines) : from_lines;
    if (!str_equal(name, from_lines))
        frame.name = string_pool_borrow(&table->strings, name);
    if (frame.name)
        vec_push(out, frame);
    else
        out->count = first;
    return symbol.is_folded;
}
