// store/verify.h: checking every byte of a store.
#pragma once

#include "store/inventory.h"

// Appends a line for each part or link that is damaged or cannot be read, and returns how many there are.
size_t store_verify(const struct inventory *inventory, struct buffer *out);
