// profile/folded.h: the model to folded stacks, which flamegraph.pl and speedscope read.
#pragma once

#include "profile/profile.h"

// Appends a line "ROOT;...;LEAF VALUE" for each distinct stack, sorted by bytes. Inlined calls are frames too.
// VALUE is the sum of the default sample type; a stack whose sum is 0 is left out.
// A frame without a name reads "[BINARY]", as in pprof, or else gives its address. In names, ';' becomes ':' and what
// is not printable becomes \xNN. The profile must have passed profile_index().
void folded_encode(const struct profile *profile, struct buffer *out);
