// profile/read.h: a file of any profile format to the model. The format is told by content, never by name.
#pragma once

#include "profile/profile.h"

// Fills an empty profile from `path`, or from stdin for "-". The error names the file and what is wrong with it.
// The caller deinits the profile, also after a failure.
bool profile_read(const char *path, struct profile *profile, struct error *err);

// The same for bytes in memory, which it may take over or change. The caller deinits the buffer.
bool profile_parse(struct buffer *input, struct profile *profile, struct error *err);

// Replaces compressed bytes by what they hold, and leaves others alone.
bool profile_unwrap(struct buffer *input, struct error *err);
