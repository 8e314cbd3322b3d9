// base/workers.h: jobs run side by side in forked processes.
// libdwarf is not thread-safe, and it and the demangler can crash or loop on a damaged file. A worker sees all of
// its parent's memory as it was at the fork, and hands back only bytes, so its crash costs one job.
// Workers die with their parent, and their standard streams lead nowhere.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// How many workers or threads may run at once. The default is the number of CPUs that this process may use.
size_t workers_count(void);
void workers_set_count(size_t count);

enum job_status { JOB_DONE, JOB_CRASHED, JOB_TIMED_OUT };

struct job_batch {
    size_t count;
    void *context;
    // Runs in a worker and appends to `result`. What it changes in `context` stays for that worker's next job.
    void (*run)(void *context, size_t index, struct buffer *result);
    // Runs in the caller, once for each job and in order. `result` is empty unless the job is done.
    void (*collect)(void *context, size_t index, enum job_status status, struct str result);
    // The bytes that a job has to read, which set its limit of processor time. NULL means few.
    uint64_t (*size)(void *context, size_t index);
    // The batch is given up when this many jobs have failed. 0 means never.
    size_t failure_limit;
    bool spares_a_cpu;  // A thread of the caller is at work meanwhile.
};

// False if the batch was given up; some jobs are then never collected.
// Called from within a worker, it runs the jobs there, one after another.
// Where no process can be started at all, psym exits with status 1: blank frames would hide that fault.
bool workers_run(const struct job_batch *batch, struct error *err);

// Restarts the running job's limit of processor time, for a job that has just learnt how many bytes it has to read.
// Outside a worker it does nothing.
void workers_allow_time(uint64_t size);

// "crashed" or "took too long".
const char *job_status_text(enum job_status status);

// Calls `run` for each index on threads of this process, and returns when all have ended.
// For code that is thread-safe and safe on any input, such as compression.
void threads_run(size_t count, void (*run)(void *context, size_t index), void *context);
