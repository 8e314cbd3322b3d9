// base/progress.h: showing on stderr how far a long task has come.
// A terminal gets one bar that is redrawn, and a log gets a plain line now and then. A task that ends within a
// second shows nothing. A task that begins within another is shown in its place until it ends.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// For -q. Progress is shown unless this is called.
void progress_silence(void);

// `total` is in any unit. `label` must last until progress_end().
void progress_begin(const char *label, uint64_t total);
// Does nothing outside a task.
void progress_advance(uint64_t amount);
// Takes the bar off the terminal, so that a message can be printed. It comes back by itself.
void progress_clear(void);
void progress_end(void);
