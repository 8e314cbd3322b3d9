// ingest/snapshot.h: asking a file every question that psym can ask, and keeping the answers as a stored part.
#pragma once

#include "binary/part.h"

// Appends the bytes of the stored part. `part` is from file_part_open(). Errors name the file.
bool snapshot_take(struct part *part, struct str source_hash, struct str name, struct buffer *out, struct error *err);
