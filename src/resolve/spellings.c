#include "base/workers.h"
#include "resolve/resolver.h"

enum { NAMES_PER_JOB = 256, MOST_FAILED_JOBS = 3 };

struct demangling {
    struct spellings *spellings;
    enum demangle_mode mode;
    size_t first, end, per_job;  // Indexes of names.
    VEC(size_t) failed_jobs;
    struct buffer text;
};

static void demangle_names(void *context, size_t job, struct buffer *result) {
    struct demangling *d = context;
    for (size_t i = d->first + job * d->per_job, left = d->per_job; left && i < d->end; i++, left--) {
        d->text.size = 0;
        demangle(string_pool_get(&d->spellings->names, i), d->mode, &d->text);
        buffer_append_counted(result, buffer_view(&d->text));
    }
}

static void collect_names(void *context, size_t job, enum job_status status, struct str result) {
    struct demangling *d = context;
    if (status != JOB_DONE)
        vec_push(&d->failed_jobs, job);
    struct cursor c = cursor_over(str_copy(&d->spellings->arena, result), false);
    for (size_t i = d->first + job * d->per_job; cursor_left(&c) && i < d->end; i++)
        d->spellings->readable.items[i] = cursor_counted(&c);
}

// A name that kills its job must not cost the others theirs, so such a job is done again name by name.
static void demangle_range(struct demangling d) {
    struct job_batch batch = {(d.end - d.first + d.per_job - 1) / d.per_job, &d, demangle_names, collect_names,
                              .failure_limit = MOST_FAILED_JOBS};
    struct error ignored;
    workers_run(&batch, &ignored);
    for (size_t i = 0; d.per_job > 1 && i < d.failed_jobs.count; i++) {
        size_t first = d.first + d.failed_jobs.items[i] * d.per_job, end = first + d.per_job;
        demangle_range((struct demangling){d.spellings, d.mode, first, end < d.end ? end : d.end, 1});
    }
    vec_deinit(&d.failed_jobs);
    buffer_deinit(&d.text);
}

uint32_t spellings_add(struct spellings *spellings, struct str name) {
    return may_be_mangled(name) ? string_pool_add(&spellings->names, name) : 0;
}

void spellings_demangle(struct spellings *spellings, enum demangle_mode mode) {
    size_t first = spellings->readable.count ? spellings->readable.count : 1;
    size_t count = string_pool_count(&spellings->names);
    while (spellings->readable.count < count)
        vec_push(&spellings->readable, (struct str){0});
    if (mode != DEMANGLE_NONE)
        demangle_range((struct demangling){spellings, mode, first, count, NAMES_PER_JOB});
}

struct str spellings_readable(const struct spellings *spellings, struct str name) {
    uint32_t number = string_pool_find(&spellings->names, name);
    return number < spellings->readable.count && spellings->readable.items[number].size
               ? spellings->readable.items[number]
               : name;
}

void spellings_deinit(struct spellings *spellings) {
    string_pool_deinit(&spellings->names);
    vec_deinit(&spellings->readable);
    arena_deinit(&spellings->arena);
}
