// profile/legacy/legacy.h: the formats that profilers wrote before profile.proto, and that many still write.
// Sample types, periods, stacks and values come out as pprof reads them. Return addresses are moved back by 1, into
// the call. Each `_detect` looks at the header only. Each `_read` takes an input that its `_detect` accepted, fills an
// empty profile, borrows nothing from the input, and leaves profile_index() to the caller.
#pragma once

#include "profile/profile.h"

// gperftools' binary CPU profile.
bool legacy_cpu_detect(struct str input);
bool legacy_cpu_read(struct str input, struct profile *profile, struct error *err);

// "heap profile: ...": the heap and growth profiles of gperftools, and Go's heap profile as text.
bool legacy_heap_detect(struct str input);
bool legacy_heap_read(struct str input, struct profile *profile, struct error *err);

// "heap_v2/RATE": jemalloc's heap dump.
bool legacy_jemalloc_detect(struct str input);
bool legacy_jemalloc_read(struct str input, struct profile *profile, struct error *err);

// "NAME profile: total N": Go's goroutine, threadcreate and custom profiles as text.
bool legacy_count_detect(struct str input);
bool legacy_count_read(struct str input, struct profile *profile, struct error *err);

// "--- threadz N ---": a stack for each thread.
bool legacy_thread_detect(struct str input);
bool legacy_thread_read(struct str input, struct profile *profile, struct error *err);

// "--- contention:": time spent waiting for locks, also Go's block and mutex profiles as text.
bool legacy_contention_detect(struct str input);
bool legacy_contention_read(struct str input, struct profile *profile, struct error *err);
