// What every unit test includes: cmocka, and a seeded source of random numbers.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

// A number below `bound`. Every run of a test program draws the same sequence.
static inline uint64_t random_below(uint64_t bound) {
    static unsigned short state[3] = {1, 2, 3};
    uint64_t high = (uint32_t)jrand48(state);
    return (high << 32 | (uint32_t)jrand48(state)) % bound;
}
