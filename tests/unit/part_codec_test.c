// A part must give back exactly what went in, for any contents, and nothing else after any damage.
#include "unit.h"

#include "base/limits.h"
#include "base/workers.h"
#include "store/part_codec.h"

struct sample {
    struct part_contents contents;
    struct arena arena;
    struct buffer bytes;
};

// Mostly small, and now and then of any width.
static uint64_t random_number(uint64_t usual, unsigned bits) {
    return random_below(20) ? random_below(usual) : random_below(UINT64_MAX) >> (64 - bits + random_below(bits));
}

static struct str random_text(struct arena *arena) {
    size_t size = (size_t)random_number(30, 12) + 1;
    char *text = arena_alloc(arena, size, 1);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)(random_below(30) ? 'a' + random_below(4) : random_below(256));
    return (struct str){text, size};
}

static struct source_position random_position(const struct frame_table *table) {
    return (struct source_position){(uint32_t)random_below(string_pool_count(&table->strings)),
                                    (uint32_t)random_number(9, 32), (uint32_t)random_number(80, 32)};
}

// False when the address space is used up.
static bool advance(uint64_t *address, uint64_t least) {
    uint64_t distance = least + (random_below(400) ? random_below(6) : random_number(1, 64));
    return !__builtin_add_overflow(*address, distance, address);
}

static uint64_t random_start(void) {
    static const uint64_t starts[] = {0, 0x1000, 0xffffffff81000000, UINT64_MAX - 500};
    return starts[random_below(COUNT_OF(starts))];
}

static void make_frames(struct sample *sample, size_t size) {
    struct frame_table *table = &sample->contents.frames;
    for (size_t left = random_below(size / 4 + 2); left; left--)
        string_pool_add(&table->strings, random_text(&sample->arena));
    for (uint32_t i = 0, count = (uint32_t)random_below(size + 1); i < count; i++)
        vec_push(&table->scopes, (struct scope){i && random_below(3) ? (uint32_t)random_below(i) : NO_SCOPE,
                                                (uint32_t)random_below(string_pool_count(&table->strings)),
                                                (uint32_t)random_number(3, 32), random_position(table)});
    uint64_t address = random_start();
    for (size_t left = random_below(size + 1); left && (random_below(4) || advance(&address, 0)); left--) {
        struct row row = {.start = address, .scope = NO_SCOPE, .position = random_position(table)};
        if (!advance(&address, 1))
            break;
        row.end = address;
        if (table->scopes.count && random_below(10))
            row.scope = (uint32_t)random_below(table->scopes.count);
        vec_push(&table->rows, row);
    }
}

static void make_symbols(struct sample *sample, size_t size) {
    const struct string_pool *known = &sample->contents.frames.strings;
    uint64_t address = random_start();
    for (size_t left = random_below(size + 1); left && advance(&address, 0); left--) {
        struct function_symbol *symbol = arena_alloc(&sample->arena, 1, sizeof *symbol);
        symbol->start = address;
        if (!advance(&address, 1))
            break;
        symbol->end = address;
        symbol->entry = symbol->start && !random_below(5) ? random_below(symbol->start) : symbol->start;
        symbol->is_stub = random_below(2);
        symbol->is_folded = random_below(2);
        symbol->name_count = (size_t)random_number(2, 5) + 1;
        struct str *names = arena_alloc(&sample->arena, symbol->name_count, sizeof *names);
        for (size_t i = 0; i < symbol->name_count; i++)
            names[i] = random_below(2) ? string_pool_get(known, random_below(string_pool_count(known)))
                                       : random_text(&sample->arena);
        symbol->names = names;
        vec_push(&sample->contents.symbols, symbol);
    }
}

static void make_branches(struct sample *sample, size_t size) {
    uint64_t address = random_start();
    for (size_t left = random_below(size + 1); left && advance(&address, 1); left--) {
        enum branch_kind kind = (enum branch_kind)(BRANCH_CALL + random_below(3));
        uint64_t target = kind == BRANCH_INDIRECT_CALL ? 0 : random_number(50, 64);
        vec_push(&sample->contents.branches, (struct branch){address, target, kind});
    }
}

static void encode(struct sample *sample) {
    struct error err;
    sample->contents.header.source_hash = STR("sixteen bytes...");
    sample->bytes.size = 0;
    assert_true(part_encode(&sample->contents, &sample->bytes, &err));
}

static struct sample make_sample(size_t size) {
    struct sample sample = {0};
    make_frames(&sample, size);
    make_symbols(&sample, size);
    make_branches(&sample, size);
    encode(&sample);
    return sample;
}

static void free_sample(struct sample *sample) {
    frame_table_deinit(&sample->contents.frames);
    vec_deinit(&sample->contents.symbols);
    vec_deinit(&sample->contents.branches);
    buffer_deinit(&sample->bytes);
    arena_deinit(&sample->arena);
}

static void assert_same_position(const struct frame_table *a, struct source_position in_a, const struct frame_table *b,
                                 struct source_position in_b) {
    assert_true(str_equal(string_pool_get(&a->strings, in_a.file), string_pool_get(&b->strings, in_b.file)));
    assert_int_equal(in_a.line, in_b.line);
    assert_int_equal(in_a.column, in_b.column);
}

static void assert_same_frames(const struct frame_table *a, const struct frame_table *b, uint64_t address) {
    const struct row *row_a = frame_table_find(a, address), *row_b = frame_table_find(b, address);
    assert_int_equal(!row_a, !row_b);
    if (!row_a || !row_b)
        return;
    assert_same_position(a, row_a->position, b, row_b->position);
    uint32_t at_a = row_a->scope, at_b = row_b->scope;
    while (at_a != NO_SCOPE && at_b != NO_SCOPE) {
        const struct scope *in_a = &a->scopes.items[at_a], *in_b = &b->scopes.items[at_b];
        assert_true(str_equal(string_pool_get(&a->strings, in_a->name), string_pool_get(&b->strings, in_b->name)));
        assert_int_equal(in_a->start_line, in_b->start_line);
        assert_same_position(a, in_a->call, b, in_b->call);
        at_a = in_a->parent;
        at_b = in_b->parent;
    }
    assert_int_equal(at_a, at_b);
}

// Each of these three allows the part to say that it is damaged, and then to know nothing.
static void compare_frames(const struct frame_table *written, struct part_file *file, uint64_t one_in) {
    span_list wanted = {0};
    vec_for (row, &written->rows) {
        uint64_t start = row->start - random_below(3);
        if (!random_below(one_in))
            vec_push(&wanted, (struct span){start, random_below(2) ? row->end + random_below(3) : start + 1, 0});
    }
    span_list_flatten(&wanted);
    struct frame_table read = {0};
    frame_section_read(file, spans_of(&wanted), &read);
    if (file->is_damaged)
        assert_int_equal(read.rows.count, 0);
    for (size_t i = 0; i < wanted.count && !file->is_damaged; i++) {
        const struct span *span = &wanted.items[i];
        assert_same_frames(written, &read, span->start);
        assert_same_frames(written, &read, span->start + random_below(span->end - span->start));
        assert_same_frames(written, &read, span->end - 1);
    }
    frame_table_deinit(&read);
    vec_deinit(&wanted);
}

static void compare_symbols(const function_symbol_list *written, struct part_file *file) {
    for (size_t i = written->count; i--;) {
        const struct function_symbol *symbol = written->items[i], *read = symbol_section_find(file, symbol->end - 1);
        if (!read) {
            assert_true(file->is_damaged);
            return;
        }
        assert_true(read->start == symbol->start && read->end == symbol->end && read->entry == symbol->entry);
        assert_true(read->is_stub == symbol->is_stub && read->is_folded == symbol->is_folded);
        assert_int_equal(read->name_count, symbol->name_count);
        for (size_t n = 0; n < symbol->name_count; n++)
            assert_true(str_equal(read->names[n], symbol->names[n]));
        assert_ptr_equal(symbol_section_find(file, symbol->start), read);
        if (!i || written->items[i - 1]->end != symbol->start)
            assert_null(symbol_section_find(file, symbol->start - 1));
    }
}

static void compare_branches(const branch_list *written, struct part_file *file, uint64_t first, uint64_t last) {
    branch_list read = {0};
    branch_section_read(file, first, last, &read);
    size_t count = 0;
    vec_for (branch, written) {
        if (branch->end < first || branch->end > last || count++ >= read.count)
            continue;
        const struct branch *got = &read.items[count - 1];
        assert_true(got->end == branch->end && got->target == branch->target && got->kind == branch->kind);
    }
    assert_true(read.count == count || (read.count < count && file->is_damaged));
    vec_deinit(&read);
}

// Returns whether the part is sound.
static bool compare(const struct sample *sample, struct str bytes) {
    struct part_file file;
    struct error err;
    bool is_sound = part_file_init_bytes(&file, "sample", bytes, &err);
    if (is_sound) {
        const branch_list *branches = &sample->contents.branches;
        compare_frames(&sample->contents.frames, &file, 200);
        compare_frames(&sample->contents.frames, &file, 1);
        compare_symbols(&sample->contents.symbols, &file);
        for (size_t i = 0; i < 4 && branches->count; i++)
            compare_branches(branches, &file, branches->items[random_below(branches->count)].end + i % 2,
                             branches->items[random_below(branches->count)].end - i / 2);
        compare_branches(branches, &file, 0, UINT64_MAX);
        is_sound = part_verify(&file, &err);
    }
    part_file_deinit(&file);
    return is_sound;
}

static void random_contents_come_back(void **state) {
    (void)state;
    for (size_t round = 0; round < 400; round++) {
        struct sample sample = make_sample(round % 50 ? round : 30000);
        assert_true(compare(&sample, buffer_view(&sample.bytes)));
        free_sample(&sample);
    }
}

static void every_changed_byte_and_every_cut_is_noticed(void **state) {
    (void)state;
    for (size_t round = 0; round < 3; round++) {
        struct sample sample = make_sample(150);
        for (size_t at = 0; at < sample.bytes.size; at++) {
            char sound = sample.bytes.data[at];
            sample.bytes.data[at] = (char)(sound ^ 1 << random_below(8));
            assert_false(compare(&sample, buffer_view(&sample.bytes)));
            sample.bytes.data[at] = sound;
            assert_false(compare(&sample, str_take(buffer_view(&sample.bytes), at)));
        }
        free_sample(&sample);
    }
}

static struct sample make_long_function(uint32_t depth, size_t rows) {
    struct sample sample = {0};
    struct frame_table *table = &sample.contents.frames;
    for (uint32_t i = 0; i < depth; i++)
        vec_push(&table->scopes, (struct scope){.parent = i ? i - 1 : NO_SCOPE, .start_line = i});
    for (size_t i = 0; i < rows; i++)
        vec_push(&table->rows, (struct row){4 * i, 4 * i + 4, depth - 1, random_position(table)});
    return sample;
}

static void damage_to_an_index_or_a_dictionary_is_noticed(void **state) {
    (void)state;
    struct sample sample = make_long_function(2, 40000);
    encode(&sample);
    struct part_file file;
    struct error err;
    assert_true(part_file_init_bytes(&file, "sample", buffer_view(&sample.bytes), &err));
    struct str places[] = {file.sections[SECTION_FRAMES].index, file.sections[SECTION_FRAMES].dictionary};
    for (size_t round = 0; round < 60; round++) {
        struct str place = places[round % 6 == 0];
        assert_true(place.size > 1000);
        char *byte = (char *)place.data + random_below(place.size), sound = *byte;
        *byte = (char)(sound ^ 1 << random_below(8));
        assert_false(compare(&sample, buffer_view(&sample.bytes)));
        *byte = sound;
    }
    part_file_deinit(&file);
    free_sample(&sample);
}

static void a_lookup_reads_only_its_own_block(void **state) {
    (void)state;
    struct sample sample = make_long_function(2, 40000);
    encode(&sample);
    struct part_file file;
    struct error err;
    assert_true(part_file_init_bytes(&file, "sample", buffer_view(&sample.bytes), &err));
    struct str blocks = file.sections[SECTION_FRAMES].blocks;
    memset((char *)blocks.data + blocks.size / 20, 0, blocks.size - blocks.size / 20);
    struct frame_table read = {0};
    frame_section_read(&file, (struct spans){&(struct span){40, 41, 0}, 1}, &read);
    assert_same_frames(&sample.contents.frames, &read, 40);
    assert_true(part_file_check(&file, &err));
    assert_false(part_verify(&file, &err));
    frame_table_deinit(&read);
    part_file_deinit(&file);
    free_sample(&sample);
}

static void only_what_can_be_read_again_is_written(void **state) {
    (void)state;
    struct sample deepest = make_long_function(LIMIT_INLINE_DEPTH, 3);
    encode(&deepest);
    assert_true(compare(&deepest, buffer_view(&deepest.bytes)));
    free_sample(&deepest);

    struct error err;
    struct sample too_deep = make_long_function(LIMIT_INLINE_DEPTH + 1, 3);
    assert_false(part_encode(&too_deep.contents, &too_deep.bytes, &err));
    free_sample(&too_deep);

    struct sample too_long = make_long_function(1, 1);
    struct str name = {arena_alloc(&too_long.arena, LIMIT_STORE_BLOCK_BYTES, 1), LIMIT_STORE_BLOCK_BYTES};
    too_long.contents.frames.scopes.items[0].name = string_pool_borrow(&too_long.contents.frames.strings, name);
    assert_false(part_encode(&too_long.contents, &too_long.bytes, &err));
    free_sample(&too_long);
}

static void the_bytes_do_not_depend_on_the_workers(void **state) {
    (void)state;
    struct sample sample = make_long_function(3, 100000);
    workers_set_count(1);
    encode(&sample);
    struct str alone = str_copy(&sample.arena, buffer_view(&sample.bytes));
    workers_set_count(5);
    encode(&sample);
    assert_true(str_equal(alone, buffer_view(&sample.bytes)));
    free_sample(&sample);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_contents_come_back),
        cmocka_unit_test(every_changed_byte_and_every_cut_is_noticed),
        cmocka_unit_test(damage_to_an_index_or_a_dictionary_is_noticed),
        cmocka_unit_test(a_lookup_reads_only_its_own_block),
        cmocka_unit_test(only_what_can_be_read_again_is_written),
        cmocka_unit_test(the_bytes_do_not_depend_on_the_workers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
