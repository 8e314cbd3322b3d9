// base/inflation.h: a stream that is decompressed in a thread, so that its start can be used before its end has come.
//
// The owner may fork once inflation_await() has returned. From then until inflation_finish() the thread stays out of
// the allocator, whose locks a child would inherit: not every allocator guards against that as glibc's does.
#pragma once

#include "base/compress.h"

struct inflation;

// The arguments are those of decompress_exactly(), and `out` starts a page. A child that is forked before the end sees
// only the bytes that were awaited. NULL if no thread can be started.
struct inflation *inflation_start(enum compression format, struct str input, char *out, size_t size);
// Waits until `size` bytes, at least 1, have arrived. False if the stream has ended meanwhile, whole or not.
bool inflation_await(struct inflation *inflation, size_t size);
// Waits for the end, and frees `inflation`. If the stream was damaged, so may be all that had arrived.
bool inflation_finish(struct inflation *inflation, struct error *err);
