#include "base/workers.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

enum {
    MOST_WORKERS = 256,
    PIPE_BYTES = 1 << 20,
    SEND_BYTES = 1 << 18,  // Each message wakes the parent, so small results travel together.
    // A job may use a second, and one more for each of these. Sound input is read fifty times as fast.
    BYTES_PER_SECOND = 1 << 20,
};

static size_t worker_limit;
static bool in_worker;

size_t workers_count(void) {
    cpu_set_t allowed;
    if (!worker_limit)
        workers_set_count(sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (size_t)CPU_COUNT(&allowed));
    return worker_limit;
}

void workers_set_count(size_t count) {
    worker_limit = count < MOST_WORKERS ? count : MOST_WORKERS;
}

const char *job_status_text(enum job_status status) {
    return status == JOB_TIMED_OUT ? "took too long" : "crashed";
}

// Shared by the parent and its workers.
struct board {
    atomic_size_t next_job;
    volatile size_t current_job[MOST_WORKERS];
};

struct message_header {
    size_t index, size;
};

struct job {
    bool ended;
    enum job_status status;
    struct buffer early_result;  // Held until the jobs before it are collected.
};

struct worker {
    pid_t pid;
    struct buffer inbox;
};

struct run {
    const struct job_batch *batch;
    struct board *board;
    struct job *jobs;
    size_t collected, failures;
    enum job_status last_failure;
};

void workers_allow_time(uint64_t size) {
    struct itimerval limit = {.it_value.tv_sec = (time_t)(1 + size / BYTES_PER_SECOND)};
    if (in_worker)
        setitimer(ITIMER_PROF, &limit, NULL);
}

static void limit_processor_time(const struct job_batch *batch, size_t index) {
    workers_allow_time(batch->size ? batch->size(batch->context, index) : 0);
}

static void become_worker(pid_t parent) {
    in_worker = true;
    worker_limit = 1;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
        _exit(1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    sigset_t timer;
    sigemptyset(&timer);
    sigaddset(&timer, SIGPROF);
    sigprocmask(SIG_UNBLOCK, &timer, NULL);
    signal(SIGPROF, SIG_DFL);
    // Some releases of libdwarf print to stdout, where the profile may be going.
    int nowhere = open("/dev/null", O_RDWR);
    for (int stream = 0; stream < 3; stream++)
        if (nowhere < 0 || dup2(nowhere, stream) < 0)
            close(stream);
}

static _Noreturn void work(const struct run *run, size_t slot, int pipe_out) {
    struct buffer outbox = {0}, result = {0};
    for (size_t index; (index = atomic_fetch_add(&run->board->next_job, 1)) < run->batch->count;) {
        if (run->jobs[index].ended)
            continue;
        run->board->current_job[slot] = index;
        limit_processor_time(run->batch, index);
        result.size = 0;
        run->batch->run(run->batch->context, index, &result);
        buffer_append(&outbox, &(struct message_header){index, result.size}, sizeof(struct message_header));
        buffer_append_str(&outbox, buffer_view(&result));
        if (outbox.size >= SEND_BYTES) {
            if (!file_write_all(pipe_out, buffer_view(&outbox)))
                _exit(1);
            outbox.size = 0;
        }
    }
    if (!file_write_all(pipe_out, buffer_view(&outbox)))
        _exit(1);
    close(pipe_out);
    _exit(0);
}

static bool start_worker(const struct run *run, size_t slot, struct worker *worker, struct pollfd *pipe_in) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return false;
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
    run->board->current_job[slot] = SIZE_MAX;
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        become_worker(parent);
        work(run, slot, ends[1]);
    }
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    *worker = (struct worker){.pid = pid};
    *pipe_in = (struct pollfd){.fd = ends[0], .events = POLLIN};
    return true;
}

static void end_job(struct run *run, size_t index, enum job_status status, struct str result) {
    const struct job_batch *batch = run->batch;
    if (index >= batch->count || run->jobs[index].ended)
        return;
    run->jobs[index] = (struct job){.ended = true, .status = status};
    if (index != run->collected) {
        buffer_append_str(&run->jobs[index].early_result, result);
        return;
    }
    batch->collect(batch->context, run->collected++, status, result);
    for (; run->collected < batch->count && run->jobs[run->collected].ended; run->collected++) {
        struct job *job = &run->jobs[run->collected];
        batch->collect(batch->context, run->collected, job->status, buffer_view(&job->early_result));
        buffer_deinit(&job->early_result);
    }
}

// False once the worker has closed its pipe.
static bool receive(struct run *run, struct buffer *inbox, int pipe_in) {
    ssize_t size = read(pipe_in, buffer_reserve(inbox, SEND_BYTES), SEND_BYTES);
    if (size <= 0)
        return size < 0 && errno == EINTR;
    inbox->size += (size_t)size;
    struct str rest = buffer_view(inbox);
    for (struct message_header header; rest.size >= sizeof header;) {
        memcpy(&header, rest.data, sizeof header);
        if (header.size > rest.size - sizeof header)
            break;
        end_job(run, header.index, JOB_DONE, str_take(str_drop(rest, sizeof header), header.size));
        rest = str_drop(rest, sizeof header + header.size);
    }
    if (rest.size && rest.size < inbox->size)
        memmove(inbox->data, rest.data, rest.size);
    inbox->size = rest.size;
    return true;
}

static void fail_job(struct run *run, size_t index, enum job_status status) {
    run->failures++;
    run->last_failure = status;
    end_job(run, index, status, (struct str){0});
}

static void reap(struct run *run, size_t slot, struct worker *worker) {
    int status = 0;
    while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    buffer_deinit(&worker->inbox);
    size_t index = run->board->current_job[slot];
    // A worker sends the result of its last job just before it ends. So a job that is still open has killed it.
    if (index < run->batch->count && !run->jobs[index].ended)
        fail_job(run, index, WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF ? JOB_TIMED_OUT : JOB_CRASHED);
}

// Starts workers on the jobs that have not ended, and waits until all of those workers are gone.
static void run_round(struct run *run) {
    struct worker workers[MOST_WORKERS];
    struct pollfd pipes[MOST_WORKERS];
    size_t started = 0, collected = run->collected, failures = run->failures;
    atomic_store(&run->board->next_job, collected);
    size_t most = workers_count() - (run->batch->spares_a_cpu && workers_count() > 1);
    while (started < most && started < run->batch->count - collected &&
           start_worker(run, started, &workers[started], &pipes[started]))
        started++;
    if (!started) {
        perror("psym: starting a worker");
        exit(1);
    }
    for (size_t running = started; running;) {
        if (poll(pipes, started, -1) < 0)
            continue;
        for (size_t slot = 0; slot < started; slot++) {
            if (!pipes[slot].revents || receive(run, &workers[slot].inbox, pipes[slot].fd))
                continue;
            close(pipes[slot].fd);
            pipes[slot].fd = -1;
            reap(run, slot, &workers[slot]);
            running--;
        }
    }
    if (run->collected == collected && run->failures == failures)  // Every round must make progress.
        fail_job(run, collected, JOB_CRASHED);
}

static void run_here(const struct job_batch *batch) {
    struct buffer result = {0};
    for (size_t index = 0; index < batch->count; index++) {
        limit_processor_time(batch, index);
        result.size = 0;
        batch->run(batch->context, index, &result);
        batch->collect(batch->context, index, JOB_DONE, buffer_view(&result));
    }
    buffer_deinit(&result);
}

static bool is_given_up(const struct run *run) {
    return run->batch->failure_limit && run->failures >= run->batch->failure_limit;
}

bool workers_run(const struct job_batch *batch, struct error *err) {
    if (in_worker || batch->count == 0) {
        run_here(batch);
        return true;
    }
    struct run run = {.batch = batch, .jobs = memory_zeroed(batch->count, sizeof *run.jobs)};
    run.board = mmap(NULL, sizeof *run.board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (run.board == MAP_FAILED)
        memory_exhausted();
    while (run.collected < batch->count && !is_given_up(&run))
        run_round(&run);
    for (size_t index = run.collected; index < batch->count; index++)
        buffer_deinit(&run.jobs[index].early_result);
    free(run.jobs);
    munmap(run.board, sizeof *run.board);
    return !is_given_up(&run) || error_set(err, "reading it %s", job_status_text(run.last_failure));
}

struct thread_batch {
    size_t count;
    atomic_size_t next;
    void (*run)(void *context, size_t index);
    void *context;
};

static void *run_thread(void *argument) {
    struct thread_batch *batch = argument;
    for (size_t index; (index = atomic_fetch_add(&batch->next, 1)) < batch->count;)
        batch->run(batch->context, index);
    return NULL;
}

void threads_run(size_t count, void (*run)(void *context, size_t index), void *context) {
    struct thread_batch batch = {.count = count, .run = run, .context = context};
    pthread_t threads[MOST_WORKERS];
    size_t started = 0;
    while (started + 1 < count && started + 1 < workers_count() &&
           pthread_create(&threads[started], NULL, run_thread, &batch) == 0)
        started++;
    run_thread(&batch);
    while (started)
        pthread_join(threads[--started], NULL);
}
