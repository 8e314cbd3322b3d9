// Workers make the parts, and only this process writes them. So an interrupt, which kills the workers outright,
// leaves no temporary file.
#include "ingest/add.h"

#include "base/progress.h"
#include "base/workers.h"
#include "ingest/snapshot.h"
#include "ingest/sources.h"
#include "store/part_file.h"
#include "store/store.h"
#include "store/update.h"

enum {
    // A larger file gets all workers to itself, so that the frames of only one such file are in memory.
    LARGE_FILE_BYTES = 16 << 20,
    // After a failed write, no more than this many files are read in vain.
    BATCH_TASKS = 512,
};

// The first byte of a task's result says what follows it.
enum result_kind { RESULT_PART, RESULT_STORED_PATH, RESULT_REFUSAL };

struct task {
    const struct source_file *file;
    size_t slice;
    const char *stored_path;  // NULL until it is stored.
    bool needs_all_workers;
};

struct adding {
    struct store_update update;
    const struct companion_finder *finder;
    VEC(struct task) tasks;
    VEC(struct task *) batch;
    struct add_outcome *outcome;
    struct error *err;
    bool has_failed;
};

static uint64_t size_of(const struct task *task) {
    return task->file->size / task->file->slice_count;
}

static bool convert(const struct adding *adding, struct object *object, struct str own_name, struct buffer *result,
                    struct error *err) {
    struct arena arena = {0};
    struct str hash = layout_source_hash(&arena, object->bytes);
    const char *stored = store_find_as_good(adding->update.store, layout_source_name(&arena, &object->identity, hash),
                                            (struct part_rank){QUALITY_COMPLETE, own_name}, &arena);
    struct part *part = file_part_open(object, adding->finder);
    buffer_append_byte(result, stored ? RESULT_STORED_PATH : RESULT_PART);
    buffer_append_str(result, str_from(stored));
    bool is_converted = stored || snapshot_take(part, hash, own_name, result, err);
    part->source->close(part);
    arena_deinit(&arena);
    return is_converted;
}

static void run_task(const struct adding *adding, const struct task *task, struct buffer *result) {
    struct object *object = NULL;
    struct error err;
    if (object_open(task->file->path, task->slice, source_trust(task->file), &object, &err) == OBJECT_OPENED &&
        convert(adding, object, task->file->own_name, result, &err))
        return;
    result->size = 0;
    buffer_append_byte(result, RESULT_REFUSAL);
    buffer_append_str(result, str_from(err.text));
}

static bool put_links(struct adding *adding, const struct task *task, const struct identity *identity,
                      struct source_name name) {
    vec_for (text, &task->file->names)
        if (!store_put_link(&adding->update, LINK_NAME, name_key(&adding->outcome->arena, *text), name, *text,
                            adding->err))
            return false;
    struct str second_id = build_id_key(identity->go_build_id);
    return !second_id.size || !build_id_key(identity->build_id).size ||
           store_put_link(&adding->update, LINK_ID, second_id, name, second_id, adding->err);
}

static bool put_task(struct adding *adding, struct task *task, const struct part_header *header, struct str new_part) {
    struct add_outcome *outcome = adding->outcome;
    struct source_name name = layout_source_name(&outcome->arena, &header->identity, header->source_hash);
    bool is_new = false;
    if (new_part.size &&
        !store_put_part(&adding->update, name, new_part, &outcome->arena, &task->stored_path, &is_new, adding->err))
        return false;
    *(is_new ? &outcome->added_count : &outcome->present_count) += 1;
    outcome->added_bytes += is_new ? new_part.size : 0;
    return put_links(adding, task, &header->identity, name);
}

// False if the task has to be run again, because its part was pruned since the task saw it.
static bool finish_task(struct adding *adding, struct task *task, struct str result) {
    struct add_outcome *outcome = adding->outcome;
    enum result_kind kind = (enum result_kind)result.data[0];
    result = str_drop(result, 1);
    if (kind == RESULT_REFUSAL) {
        vec_push(&outcome->refusals, str_copy(&outcome->arena, result));
        outcome->is_failure |= task->file->is_given;
        return true;
    }
    struct part_file file;
    task->stored_path = kind == RESULT_PART ? NULL : str_copy(&outcome->arena, result).data;
    bool opened = task->stored_path ? part_file_init(&file, task->stored_path, adding->err)
                                    : part_file_init_bytes(&file, task->file->path, result, adding->err);
    bool is_finished = !file.is_gone;
    adding->has_failed =
        is_finished && !(opened && put_task(adding, task, &file.header, kind == RESULT_PART ? result : STR("")));
    part_file_deinit(&file);
    return is_finished;
}

static void run_job(void *context, size_t index, struct buffer *result) {
    struct adding *adding = context;
    run_task(adding, adding->batch.items[index], result);
}

// One damaged unit takes a whole job with it. Read with workers of its own, the file loses only that unit.
static void collect_job(void *context, size_t index, enum job_status status, struct str result) {
    struct adding *adding = context;
    struct task *task = adding->batch.items[index];
    task->needs_all_workers = adding->has_failed || status != JOB_DONE || !finish_task(adding, task, result);
    progress_advance(task->needs_all_workers ? 0 : size_of(task));
}

static uint64_t job_size(void *context, size_t index) {
    return size_of(((struct adding *)context)->batch.items[index]);
}

static void run_small_tasks(struct adding *adding) {
    for (size_t next = 0; next < adding->tasks.count && !adding->has_failed;) {
        for (adding->batch.count = 0; next < adding->tasks.count && adding->batch.count < BATCH_TASKS; next++)
            if (!adding->tasks.items[next].needs_all_workers)
                vec_push(&adding->batch, &adding->tasks.items[next]);
        struct error never;
        workers_run(&(struct job_batch){adding->batch.count, adding, run_job, collect_job, job_size}, &never);
    }
}

static void run_large_tasks(struct adding *adding) {
    vec_for (task, &adding->tasks) {
        for (bool is_finished = !task->needs_all_workers; !is_finished && !adding->has_failed;) {
            struct buffer result = {0};
            run_task(adding, task, &result);
            is_finished = finish_task(adding, task, buffer_view(&result));
            buffer_deinit(&result);
        }
        progress_advance(task->needs_all_workers ? size_of(task) : 0);
    }
}

// Returns the bytes to read. A file that is a large share of them would keep one worker busy after the others are done.
static uint64_t plan_tasks(struct adding *adding, const struct sources *sources) {
    uint64_t total = 0;
    vec_for (file, &sources->files) {
        for (size_t slice = 0; slice < file->slice_count; slice++) {
            vec_push(&adding->tasks, (struct task){file, slice});
            total += size_of(vec_last(&adding->tasks));
        }
    }
    vec_for (task, &adding->tasks)
        task->needs_all_workers = size_of(task) > LARGE_FILE_BYTES || size_of(task) >= total / (2 * workers_count());
    return total;
}

// Whether another part gives the lines that `stripped` lacks.
static bool has_debug_part(const char *store, const struct identity *stripped) {
    struct arena arena = {0};
    str_list paths = {0};
    store_find_by_id(store, stripped->build_id, &arena, &paths);
    size_t found_by_id = paths.count;
    if (stripped->debuglink.size)
        store_find_by_name(store, name_key(&arena, stripped->debuglink), &arena, &paths);
    bool is_found = false;
    for (size_t i = 0; i < paths.count && !is_found; i++) {
        struct part_file file;
        struct error ignored;
        is_found = part_file_init(&file, paths.items[i].data, &ignored) && file.header.identity.has_lines &&
                   (i < found_by_id || (file.header.has_crc && file.header.crc == stripped->debuglink_crc));
        part_file_deinit(&file);
    }
    vec_deinit(&paths);
    arena_deinit(&arena);
    return is_found;
}

static void note_missing_lines(const struct adding *adding, const struct task *task) {
    struct add_outcome *outcome = adding->outcome;
    struct part_file file;
    struct error ignored;
    if (part_file_init(&file, task->stored_path, &ignored)) {
        const struct identity *identity = &file.header.identity;
        if (file.header.problem.size)
            vec_push(&outcome->incomplete,
                     str_format(&outcome->arena, "%s: %.*s", task->file->path, STR_ARG(file.header.problem)));
        else if (!identity->has_lines && !has_debug_part(adding->update.store, identity))
            vec_push(&outcome->without_lines, str_format(&outcome->arena, "%s%s", task->file->path,
                                                         identity->needs_pdb ? ": psym does not read its PDB" : ""));
    }
    part_file_deinit(&file);
}

static bool store_sources(struct adding *adding, const struct sources *sources) {
    struct add_outcome *outcome = adding->outcome;
    uint64_t total = plan_tasks(adding, sources);
    outcome->skipped_count = sources->skipped_count;
    outcome->is_failure = sources->is_given_binary_refused;
    vec_for (file, &sources->files)
        outcome->is_failure |= file->is_given && !adding->tasks.count;
    if (outcome->is_failure && !sources->refusals.count)
        vec_push(&outcome->refusals, STR("an object, .dwo, .dwp or dwz file is read only together with its binary"));
    vec_for (refusal, &sources->refusals)
        vec_push(&outcome->refusals, str_copy(&outcome->arena, *refusal));
    progress_begin("adding to the store", total);
    run_small_tasks(adding);
    run_large_tasks(adding);
    struct error later;
    adding->has_failed |= !store_sync(&adding->update, adding->has_failed ? &later : adding->err);
    progress_end();
    vec_for (task, &adding->tasks)
        if (task->stored_path && !adding->has_failed)
            note_missing_lines(adding, task);
    return !adding->has_failed;
}

static bool add_sources(struct adding *adding, struct sources *sources, struct search_options options) {
    vec_for (path, &options.paths)
        vec_push(&sources->places, *path);
    options.paths = sources->places;
    options.store = NULL;
    struct search *search = search_open(&options);
    adding->finder = search_companion_finder(search);
    sources_add_debug_files(sources, search);
    bool is_added = store_sources(adding, sources);
    vec_for (warning, search_warnings(search))
        vec_push(&adding->outcome->warnings, str_copy(&adding->outcome->arena, *warning));
    search_close(search);
    return is_added;
}

bool ingest_add(const str_list *paths, const struct search_options *options, struct add_outcome *outcome,
                struct error *err) {
    struct adding adding = {.update.store = options->store, .outcome = outcome, .err = err};
    struct sources sources;
    bool is_added = sources_init(&sources, paths, err) && add_sources(&adding, &sources, *options);
    sources_deinit(&sources);
    vec_deinit(&adding.tasks);
    vec_deinit(&adding.batch);
    return is_added;
}

void add_outcome_deinit(struct add_outcome *outcome) {
    vec_deinit(&outcome->warnings);
    vec_deinit(&outcome->refusals);
    vec_deinit(&outcome->without_lines);
    vec_deinit(&outcome->incomplete);
    arena_deinit(&outcome->arena);
}
