// profile/foreign.h: saying what a file is, when it is no profile that psym reads.
#pragma once

#include "base/error.h"
#include "base/str.h"

// If `input` is text, or starts like a known kind of file, says what it is and what to do, and returns true.
// A damaged protobuf is left to the decoder, which knows more.
bool foreign_describe(struct str input, struct error *err);
