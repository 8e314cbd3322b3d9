#include "base/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

enum { QUIET_MS = 1000, BAR_INTERVAL_MS = 100, LOG_INTERVAL_MS = 10000, BAR_COLUMNS = 24, USUAL_COLUMNS = 80 };

static bool is_silenced;

static struct task {
    const char *label;  // NULL outside a task.
    uint64_t done, total;
    uint64_t began_ms, next_ms;
    bool is_drawn;
    struct task *outer;  // The task that this one interrupts.
} task;

static uint64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static bool can_redraw(void) {
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}

// A line that wraps could not be redrawn, so it is cut at the terminal's edge.
static void draw_bar(unsigned percent, unsigned seconds) {
    struct winsize window = {0};
    size_t columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : USUAL_COLUMNS;
    struct buffer line = {0};
    buffer_append_byte(&line, '[');
    for (unsigned i = 0; i < BAR_COLUMNS; i++)
        buffer_append_byte(&line, i < percent * BAR_COLUMNS / 100 ? '#' : ' ');
    buffer_format(&line, "] %3u%% %u s  ", percent, seconds);
    text_append_printable(&line, str_from(task.label));
    fprintf(stderr, "\r%.*s\033[K", STR_ARG(str_take(buffer_view(&line), columns - 1)));
    buffer_deinit(&line);
    task.is_drawn = true;
}

void progress_silence(void) {
    is_silenced = true;
}

void progress_begin(const char *label, uint64_t total) {
    progress_clear();
    struct task *outer = task.label ? memcpy(memory_zeroed(1, sizeof task), &task, sizeof task) : NULL;
    uint64_t now = now_ms();
    task = (struct task){.label = label, .total = total, .began_ms = now, .next_ms = now + QUIET_MS, .outer = outer};
}

void progress_advance(uint64_t amount) {
    if (!task.label || is_silenced)
        return;
    task.done += amount;
    uint64_t now = now_ms();
    if (now < task.next_ms || task.done >= task.total)
        return;
    unsigned percent = (unsigned)(100 * (double)task.done / (double)task.total);
    unsigned seconds = (unsigned)((now - task.began_ms) / 1000);
    if (can_redraw())
        draw_bar(percent, seconds);
    else
        text_print_message("%s: %u%% after %u s", task.label, percent, seconds);
    task.next_ms = now + (task.is_drawn ? BAR_INTERVAL_MS : LOG_INTERVAL_MS);
}

void progress_clear(void) {
    if (task.is_drawn)
        fputs("\r\033[K", stderr);
    task.is_drawn = false;
}

void progress_end(void) {
    progress_clear();
    struct task *outer = task.outer;
    task = outer ? *outer : (struct task){0};
    free(outer);
}
