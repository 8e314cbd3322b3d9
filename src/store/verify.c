#include "store/verify.h"

#include "base/progress.h"
#include "base/text.h"
#include "base/workers.h"
#include "store/layout.h"
#include "store/listing.h"
#include "store/part_codec.h"

// A part stands for many times its size in debug information, and its time limit is set to match.
enum { BYTES_PER_STORED_BYTE = 16 };

struct verification {
    const struct inventory *inventory;
    VEC(const struct inventory_part *) parts;
    struct buffer *out;
    size_t faults;
};

static bool is_in_its_place(const struct part_file *file, struct str path, struct error *err) {
    struct arena arena = {0};
    struct source_name found, right = layout_source_name(&arena, &file->header.identity, file->header.source_hash);
    bool fits = layout_parse_part(path, &found) && str_equal(found.entry, right.entry) &&
                str_equal(found.source, right.source) && layout_name_fits(path, file->mapped.bytes);
    arena_deinit(&arena);
    return fits || error_set(err, "%s: damaged store entry: it does not hold what its name says", path.data);
}

static void verify_part(void *context, size_t index, struct buffer *result) {
    struct str path = ((struct verification *)context)->parts.items[index]->path;
    struct part_file file;
    struct error err;
    bool opened = part_file_init(&file, path.data, &err);
    if (!file.is_gone && !(opened && part_verify(&file, &err) && is_in_its_place(&file, path, &err)))
        buffer_append_str(result, str_from(err.text));
    part_file_deinit(&file);
}

static void add_fault(struct verification *verification, struct str text) {
    text_append_printable(verification->out, text);
    buffer_append_byte(verification->out, '\n');
    verification->faults++;
}

static void collect_fault(void *context, size_t index, enum job_status status, struct str result) {
    struct verification *verification = context;
    const struct inventory_part *part = verification->parts.items[index];
    struct arena arena = {0};
    if (status != JOB_DONE)
        result = str_format(&arena, "%s: reading it %s", part->path.data, job_status_text(status));
    if (result.size) {
        struct str title = listing_title(&arena, inventory_entry_of(verification->inventory, part->path));
        add_fault(verification, str_format(&arena, "%.*s: %.*s", STR_ARG(title), STR_ARG(result)));
    }
    arena_deinit(&arena);
    progress_advance(part->size);
}

static uint64_t work_of(void *context, size_t index) {
    return BYTES_PER_STORED_BYTE * ((struct verification *)context)->parts.items[index]->size;
}

size_t store_verify(const struct inventory *inventory, struct buffer *out) {
    struct verification verification = {.inventory = inventory, .out = out};
    uint64_t total = 0;
    vec_for (entry, &inventory->entries) {
        total += entry->size;
        vec_for (part, &entry->parts)
            vec_push(&verification.parts, part);
    }
    progress_begin("verifying the store", total);
    struct error never;
    workers_run(&(struct job_batch){verification.parts.count, &verification, verify_part, collect_fault, work_of},
                &never);
    progress_end();
    struct arena arena = {0};
    vec_for (link, &inventory->damaged_links)
        add_fault(&verification, str_format(&arena, "%s: damaged link: the name in it is lost", link->data));
    arena_deinit(&arena);
    vec_deinit(&verification.parts);
    return verification.faults;
}
