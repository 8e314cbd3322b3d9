#include "symbols/dwarf/dwarf.h"

#include <inttypes.h>

#include "base/workers.h"
#include "symbols/dwarf/companions.h"
#include "symbols/dwarf/unit_frames.h"
#include "symbols/dwarf/unit_index.h"
#include "symbols/dwarf/unit_jobs.h"

enum { MOST_FAILED_UNITS = 3, EARLY_ROUNDS = 16, SMALLEST_ROUND = 3 << 20, LONGEST_UNIT_HEADER = 40 };

struct dwarf {
    struct dwarf_file file;
    struct companions companions;
    struct unit_index index;
    bool is_loaded, is_readable;
    struct frame_table notes;  // What went wrong while loading and indexing holds for every lookup.
};

struct lookup {
    struct dwarf *dwarf;
    struct frame_table *out;
    const struct unit_job *jobs;  // Those of the running batch.
    size_t arrived;               // The bytes of .debug_info that the batch may read. 0 means all.
    struct hash_map done_early;   // The offsets of units.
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

static uint64_t size_of_unit(void *context, size_t index) {
    return ((const struct lookup *)context)->jobs[index].size;
}

static void read_unit(void *context, size_t index, struct buffer *result) {
    const struct lookup *lookup = context;
    struct dwarf *dwarf = lookup->dwarf;
    const struct unit_job *job = &lookup->jobs[index];
    if (lookup->arrived)
        dwarf->file.sections.bytes[DEBUG_INFO].size = lookup->arrived;
    struct frame_table table = {.wants_calls = lookup->out->wants_calls};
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
    if (!lookup->arrived || !table.problem.size)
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
                         lookup->jobs[index].offset, job_status_text(status));
}

// A unit that fails now may only refer to one that has not arrived yet, so it is read again later.
static void collect_early_unit(void *context, size_t index, enum job_status status, struct str result) {
    struct lookup *lookup = context;
    if (status == JOB_DONE && result.size && frame_table_merge(lookup->out, result))
        hash_map_add(&lookup->done_early, lookup->jobs[index].offset, 0);
}

// Reads units while the rest of .debug_info is being inflated. A worker sees what had arrived when it was forked.
static void read_arriving_units(struct lookup *lookup, struct spans wanted) {
    const struct dwarf_file *file = &lookup->dwarf->file;
    size_t step = file->sections.bytes[DEBUG_INFO].size / EARLY_ROUNDS + SMALLEST_ROUND, next = 0;
    struct unit_jobs plan = {0};
    unit_jobs_plan(&plan, spans_of(&lookup->dwarf->index.owners), wanted, &lookup->done_early);
    struct job_batch batch = {0, lookup, read_unit, collect_early_unit, size_of_unit, 1, .spares_a_cpu = true};
    struct error ignored;
    for (size_t limit = step; next < plan.jobs.count; limit += step, next += batch.count) {
        lookup->arrived = inflation_await(file->sections.inflation, limit) ? limit : 0;
        lookup->jobs = &plan.jobs.items[next];
        struct unit_header header;
        for (batch.count = 0; next + batch.count < plan.jobs.count; batch.count++) {
            struct unit_job *job = &plan.jobs.items[next + batch.count];
            if (job->offset + LONGEST_UNIT_HEADER > lookup->arrived || !unit_read_header(file, job->offset, &header) ||
                header.end > lookup->arrived)
                break;
            job->size = header.end - job->offset;
        }
        if (!lookup->arrived || !workers_run(&batch, &ignored))
            break;
    }
    lookup->arrived = 0;
    unit_jobs_deinit(&plan);
}

static void load(struct lookup *lookup, struct spans wanted, bool in_any_order) {
    struct dwarf *dwarf = lookup->dwarf;
    struct error err;
    dwarf->is_loaded = true;
    dwarf->is_readable = debug_sections_begin(&dwarf->file.sections, dwarf->file.object, &err);
    if (dwarf->is_readable) {
        companions_find_shared(&dwarf->companions, &dwarf->file, &dwarf->notes);
        unit_index_list(&dwarf->index, &dwarf->file);
        if (in_any_order && dwarf->file.sections.inflation)
            read_arriving_units(lookup, wanted);
        dwarf->is_readable = debug_sections_finish(&dwarf->file.sections, &err);
    }
    if (dwarf->is_readable)
        return;
    frame_table_deinit(lookup->out);
    frame_table_note(&dwarf->notes, "its DWARF cannot be read: %s", err.text);
}

static void read_remaining_units(struct lookup *lookup, struct spans wanted, bool in_any_order) {
    struct unit_jobs plan = {0};
    unit_jobs_plan(&plan, spans_of(&lookup->dwarf->index.owners), wanted, &lookup->done_early);
    unit_jobs_balance(&plan, &lookup->dwarf->file, in_any_order);
    lookup->jobs = plan.jobs.items;
    struct job_batch batch = {plan.jobs.count, lookup, read_unit, collect_unit, size_of_unit, MOST_FAILED_UNITS};
    struct error err;
    if (!workers_run(&batch, &err)) {
        frame_table_deinit(lookup->out);
        frame_table_note(lookup->out, "its DWARF is damaged: %s", err.text);
    }
    unit_jobs_deinit(&plan);
}

void dwarf_read_frames(struct dwarf *dwarf, struct spans wanted, struct frame_table *out) {
    struct lookup lookup = {.dwarf = dwarf, .out = out};
    // The order of the jobs shows only in how a table is numbered. That matters for whole ranges, which are stored.
    bool in_any_order = wanted.count && wanted.items[0].end - wanted.items[0].start == 1;
    if (!dwarf->is_loaded)
        load(&lookup, wanted, in_any_order);
    if (dwarf->is_readable)
        unit_index_cover(&dwarf->index, &dwarf->file, wanted, &dwarf->notes);
    if (dwarf->notes.problem.size)
        frame_table_note(out, "%s", dwarf->notes.problem.data);
    if (dwarf->is_readable)
        read_remaining_units(&lookup, wanted, in_any_order);
    frame_table_finish(out);
    hash_map_deinit(&lookup.done_early);
}
