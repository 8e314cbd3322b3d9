// profile/perf/perf.h: what `perf record` writes, to a file or a pipe, to the model.
// The facts are in the kernel's perf_event.h and tools/perf/Documentation/perf.data-file-format.txt.
//
// A recording is a stream of records (file.h, records.h). Each is laid out as its event says (events.h). They are put
// in order of time (order.h), and then either change what a process has mapped (machine.h) or are samples, whose
// stacks are added up (tally.h).
#pragma once

#include "profile/profile.h"

bool perf_detect(struct str input);

// Fills an empty profile, borrows nothing from the input, and leaves profile_index() to the caller.
// Each event has two columns: the number of its samples, and the sum of their periods.
bool perf_read(struct str input, struct profile *profile, struct error *err);
