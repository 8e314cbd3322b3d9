#include "ingest/snapshot.h"

#include "base/workers.h"
#include "store/part_codec.h"

struct snapshot {
    struct part *part;
    struct part_contents contents;
};

// Only these can be what a debuglink leads to when no build ID does, and the sum takes a pass over the file.
static bool needs_crc(const struct identity *identity) {
    return !identity->build_id.size || (!identity->has_code && (identity->has_lines || identity->symbols));
}

static void read_symbols(struct snapshot *snapshot) {
    struct symbol_table *table = file_part_symbols(snapshot->part);
    for (size_t i = 0; i < table->stretches.count; i++) {
        const struct function_symbol *symbol = symbol_table_get(table, i);
        if (symbol)
            vec_push(&snapshot->contents.symbols, symbol);
    }
}

// Reading branches changes nothing, so it can go on beside the rest.
static void read_half(void *context, size_t index) {
    struct snapshot *snapshot = context;
    struct part *part = snapshot->part;
    struct part_header *header = &snapshot->contents.header;
    if (index == 0) {
        read_symbols(snapshot);
        header->has_crc = needs_crc(&part->identity) && part->source->file_crc(part, &header->crc);
    } else if (part->identity.has_code) {
        part->source->read_branches(part, 0, UINT64_MAX, &snapshot->contents.branches);
    }
}

bool snapshot_take(struct part *part, struct str source_hash, struct str name, struct buffer *out, struct error *err) {
    struct snapshot snapshot = {part,
                                {.header = {.identity = part->identity, .source_hash = source_hash, .name = name}}};
    struct part_contents *contents = &snapshot.contents;
    contents->frames.wants_calls = !part->identity.has_code;
    part->source->read_frames(part, (struct spans){&(struct span){0, UINT64_MAX}, 1}, &contents->frames);
    part->source->rest(part);
    vec_for (call, &contents->frames.calls)
        vec_push(&contents->branches, (struct branch){.end = call->end, .kind = BRANCH_INDIRECT_CALL});
    threads_run(2, read_half, &snapshot);
    contents->header.problem = contents->frames.problem;
    bool is_taken =
        part->source->check(part, err) && (part_encode(contents, out, err) || error_prefix(err, "%s", part->origin));
    frame_table_deinit(&contents->frames);
    vec_deinit(&contents->symbols);
    vec_deinit(&contents->branches);
    return is_taken;
}
