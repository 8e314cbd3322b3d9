// symbols/go_frames.h: frames from Go's pclntab, inlined calls included, as the Go runtime would give them.
// Go records no columns, and start lines only from 1.20 on.
#pragma once

#include "object/object.h"
#include "symbols/frame_table.h"

// Appends rows that lie within `wanted`, and leaves the table to be finished. A damaged pclntab is noted in it.
void go_read_frames(const struct object *object, struct spans wanted, struct frame_table *out);
