// profile/proto.h: the model to and from pprof's profile.proto.
#pragma once

#include "profile/profile.h"

// Fills an empty profile from inflated bytes, and takes the buffer over. It rejects what pprof rejects,
// except for what profile_index() checks.
bool proto_decode(struct buffer *input, struct profile *profile, struct error *err);

// Appends the profile, gzipped. The same profile gives the same bytes. It may add to the string table.
void proto_encode(struct profile *profile, struct buffer *out);
