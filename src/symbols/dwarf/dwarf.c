#include "symbols/dwarf/dwarf.h"

#include <inttypes.h>

#include "base/workers.h"
#include "symbols/dwarf/companions.h"
#include "symbols/dwarf/unit_frames.h"
#include "symbols/dwarf/unit_index.h"

enum { MOST_FAILED_UNITS = 3 };

struct dwarf {
    struct dwarf_file file;
    struct companions companions;
    struct unit_index index;
    bool is_loaded, is_readable;
    struct frame_table notes;  // What went wrong while loading and indexing holds for every lookup.
};

// One job reads one unit.
struct unit_job {
    uint64_t offset;
    struct spans wanted;
};

struct lookup {
    struct dwarf *dwarf;
    span_list pieces;  // The wanted addresses, unit by unit.
    VEC(struct unit_job) jobs;
    struct frame_table *out;
};

struct dwarf *dwarf_reader_open(struct object *object, const struct companion_finder *finder) {
    struct dwarf *dwarf = memory_zeroed(1, sizeof *dwarf);
    dwarf->file.object = object;
    dwarf->companions.finder = finder;
    return dwarf;
}

void dwarf_reader_close(struct dwarf *dwarf) {
    if (!dwarf)
        return;
    dwarf_file_deinit(&dwarf->file);
    companions_deinit(&dwarf->companions);
    unit_index_deinit(&dwarf->index);
    frame_table_deinit(&dwarf->notes);
    free(dwarf);
}

static void load(struct dwarf *dwarf) {
    struct error err;
    dwarf->is_loaded = true;
    dwarf->is_readable = debug_sections_init(&dwarf->file.sections, dwarf->file.object, false, &err);
    if (dwarf->is_readable)
        companions_find_shared(&dwarf->companions, &dwarf->file, &dwarf->notes);
    else
        frame_table_note(&dwarf->notes, "its DWARF cannot be read: %s", err.text);
}

static void plan_jobs(struct lookup *lookup, struct spans wanted) {
    span_list by_address = {0}, by_unit = {0};
    vec_for (owner, &lookup->dwarf->index.owners)
        span_list_add_clipped(&by_address, *owner, wanted);
    for (size_t i = 0; i < by_address.count; i++)
        vec_push(&by_unit, (struct span){.start = by_address.items[i].value, .value = i});
    span_list_sort(&by_unit);
    vec_reserve(&lookup->pieces, by_unit.count);
    vec_for (piece, &by_unit) {
        vec_push(&lookup->pieces, by_address.items[piece->value]);
        if (!lookup->jobs.count || vec_last(&lookup->jobs)->offset != piece->start)
            vec_push(&lookup->jobs, (struct unit_job){piece->start, {vec_last(&lookup->pieces), 0}});
        vec_last(&lookup->jobs)->wanted.count++;
    }
    vec_deinit(&by_address);
    vec_deinit(&by_unit);
}

static uint64_t size_of_unit(void *context, size_t index) {
    const struct lookup *lookup = context;
    uint64_t offset = lookup->jobs.items[index].offset;
    struct unit_header header;
    return unit_read_header(&lookup->dwarf->file, offset, &header) ? header.end - offset : 0;
}

static void read_unit(void *context, size_t index, struct buffer *result) {
    const struct lookup *lookup = context;
    struct dwarf *dwarf = lookup->dwarf;
    const struct unit_job *job = &lookup->jobs.items[index];
    struct frame_table table = {0};
    struct unit *unit = unit_open(&dwarf->file, job->offset), *split = NULL;
    if (!unit->failed && entry_has(unit->root, FIELD_DWO_NAME))
        split = companions_open_split(&dwarf->companions, unit, &table);
    if (!unit->failed)
        unit_read_frames(unit, split ? split : unit, job->wanted, &table);
    const struct unit *damaged = unit->failed ? unit : split && split->failed ? split : NULL;
    if (damaged) {  // Half a walk would show a line under the wrong function.
        frame_table_deinit(&table);
        frame_table_note(&table, "the DWARF unit at 0x%" PRIx64 " is damaged: %s", job->offset, damaged->err.text);
    }
    frame_table_encode(&table, result);
    frame_table_deinit(&table);
    if (split)
        unit_close(split);
    unit_close(unit);
    dwarf_file_trim(&dwarf->file);
    dwarf_file_trim(&dwarf->companions.shared);
}

static void collect_unit(void *context, size_t index, enum job_status status, struct str result) {
    const struct lookup *lookup = context;
    if (status != JOB_DONE || !frame_table_merge(lookup->out, result))
        frame_table_note(lookup->out, "the DWARF unit at 0x%" PRIx64 " is damaged: reading it %s",
                         lookup->jobs.items[index].offset, job_status_text(status));
}

void dwarf_read_frames(struct dwarf *dwarf, struct spans wanted, struct frame_table *out) {
    if (!dwarf->is_loaded)
        load(dwarf);
    if (dwarf->is_readable)
        unit_index_cover(&dwarf->index, &dwarf->file, wanted, &dwarf->notes);
    if (dwarf->notes.problem.size)
        frame_table_note(out, "%s", dwarf->notes.problem.data);

    struct lookup lookup = {.dwarf = dwarf, .out = out};
    plan_jobs(&lookup, wanted);
    struct job_batch batch = {lookup.jobs.count, &lookup, read_unit, collect_unit, size_of_unit, MOST_FAILED_UNITS};
    struct error err;
    if (!workers_run(&batch, &err)) {
        frame_table_deinit(out);
        frame_table_note(out, "its DWARF is damaged: %s", err.text);
    }
    frame_table_finish(out);
    vec_deinit(&lookup.pieces);
    vec_deinit(&lookup.jobs);
}
