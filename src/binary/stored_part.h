// binary/stored_part.h: a part that is read from the store.
#pragma once

#include "binary/part.h"

// Reads only the header. NULL if that is damaged or from a newer psym; `err` then names the file and the cause.
// Damage that is met later makes the part's `check` fail, and the damaged block gives no answers.
struct part *stored_part_open(const char *path, struct error *err);
