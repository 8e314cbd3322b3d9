#include "binary/stored_part.h"

#include "store/part_codec.h"

struct stored_part {
    struct part part;
    struct part_file file;
};

static struct part_file *file_of(struct part *part) {
    return &((struct stored_part *)part)->file;
}

static const struct function_symbol *function_at(struct part *part, uint64_t address) {
    return symbol_section_find(file_of(part), address);
}

static void read_branches(struct part *part, uint64_t first, uint64_t last, branch_list *out) {
    branch_section_read(file_of(part), first, last, out);
}

// They are the branches of a part without code.
static void read_stated_calls(struct part *part, struct spans wanted, struct frame_table *out) {
    branch_list calls = {0};
    for (size_t i = 0; i < wanted.count; i++)
        branch_section_read(file_of(part), wanted.items[i].start + 1, wanted.items[i].end, &calls);
    vec_for (call, &calls)
        vec_push(&out->calls, (struct span){call->end - 1, call->end, 0});
    vec_deinit(&calls);
}

static void read_frames(struct part *part, struct spans wanted, struct frame_table *out) {
    frame_section_read(file_of(part), wanted, out);
    if (out->wants_calls)
        read_stated_calls(part, wanted, out);
    if (part->is_incomplete)
        frame_table_note(out, "%.*s", STR_ARG(file_of(part)->header.problem));
}

static bool file_crc(struct part *part, uint32_t *out) {
    *out = file_of(part)->header.crc;
    return file_of(part)->header.has_crc;
}

static bool check(struct part *part, struct error *err) {
    return part_file_check(file_of(part), err);
}

// What is kept between calls is a block or two.
static void rest(struct part *part) {
    (void)part;
}

static void close_part(struct part *part) {
    part_file_deinit(file_of(part));
    free(part);
}

struct part *stored_part_open(const char *path, struct error *err) {
    static const struct part_source source = {function_at, read_branches, read_frames, file_crc,
                                              check,       rest,          close_part};
    struct stored_part *stored = memory_zeroed(1, sizeof *stored);
    if (!part_file_init(&stored->file, path, err)) {
        close_part(&stored->part);
        return NULL;
    }
    stored->part = (struct part){.identity = stored->file.header.identity,
                                 .origin = stored->file.path,
                                 .name = stored->file.header.name,
                                 .is_stored = true,
                                 .is_incomplete = stored->file.header.problem.size > 0,
                                 .source = &source};
    return &stored->part;
}
