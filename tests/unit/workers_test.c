#include "unit.h"

#include <signal.h>

#include "base/workers.h"

enum { JOBS = 200, CRASHING = 17, SPINNING = 90 };

struct record {
    size_t collected;
    enum job_status statuses[JOBS];
};

static void run_job(void *context, size_t index, struct buffer *result) {
    (void)context;
    if (index == CRASHING)
        raise(SIGKILL);
    for (volatile bool spins = index == SPINNING; spins;)
        continue;
    for (size_t i = 0; i < index * index; i++)  // Some results are larger than a pipe holds.
        buffer_append(result, &index, sizeof index);
}

static void collect_job(void *context, size_t index, enum job_status status, struct str result) {
    struct record *record = context;
    assert_int_equal(index, record->collected++);
    record->statuses[index] = status;
    assert_int_equal(result.size, status == JOB_DONE ? index * index * sizeof index : 0);
    if (result.size)
        assert_memory_equal(result.data + result.size - sizeof index, &index, sizeof index);
}

static void a_crash_or_an_endless_loop_costs_only_its_job(void **state) {
    (void)state;
    struct record record = {0};
    struct error err;
    workers_set_count(3);
    assert_true(workers_run(&(struct job_batch){JOBS, &record, run_job, collect_job}, &err));
    assert_int_equal(record.collected, JOBS);
    for (size_t i = 0; i < JOBS; i++)
        assert_int_equal(record.statuses[i], i == CRASHING ? JOB_CRASHED : i == SPINNING ? JOB_TIMED_OUT : JOB_DONE);
}

static void a_batch_is_given_up_at_its_limit_of_failures(void **state) {
    (void)state;
    struct record record = {0};
    struct error err;
    workers_set_count(1);
    assert_false(workers_run(&(struct job_batch){JOBS, &record, run_job, collect_job, .failure_limit = 1}, &err));
    assert_string_equal(err.text, "reading it crashed");
    assert_true(record.collected <= CRASHING + 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crash_or_an_endless_loop_costs_only_its_job),
        cmocka_unit_test(a_batch_is_given_up_at_its_limit_of_failures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
