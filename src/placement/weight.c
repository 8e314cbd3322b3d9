#include "placement/weight.h"

enum {
    ENOUGH_NAMES = 3,
    ENOUGH_BAD_IF_MOVED = 16,  // Even if only a third of the code has moved, some five addresses should fail.
    ADDRESSES_PER_ODDITY = 512,
    SHORTEST_TELLING_RUN = 4,
    SHORTEST_TELLING_OUTER_RUN = 2,
};
static const double TELLING_CHANCE = 0.005;

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

void evidence_add(struct evidence *sum, const struct evidence *more) {
    sum->callers += more->callers;
    sum->bad_callers += more->bad_callers;
    sum->longest_bad_run = larger(sum->longest_bad_run, more->longest_bad_run);
    sum->first_bad_run = larger(sum->first_bad_run, more->first_bad_run);
    sum->final_bad_run = larger(sum->final_bad_run, more->final_bad_run);
    sum->calls += more->calls;
    sum->bad_calls += more->bad_calls;
    sum->names += more->names;
    sum->bad_names += more->bad_names;
    sum->addresses += more->addresses;
    sum->bad_addresses += more->bad_addresses;
    sum->bad_addresses_may_be_calls |= more->bad_addresses_may_be_calls;
    sum->bad_if_moved += more->bad_if_moved;
    sum->calls_are_stated |= more->calls_are_stated;
}

uint32_t evidence_failures(const struct evidence *e) {
    return e->bad_callers + e->bad_calls + e->bad_names + e->bad_addresses;
}

// Whether scattered failures would hardly make a run of this length, at any of so many places.
static bool is_unlikely_run(const struct evidence *e, uint32_t length, uint32_t places) {
    double chance = places;
    for (uint32_t i = 0; i < length && chance >= TELLING_CHANCE; i++)
        chance *= (double)(e->bad_callers - i) / (e->callers - i);
    return chance < TELLING_CHANCE;
}

// Broken unwinding scatters its failures. In a stale build they are neighbours, since all code after a change moves.
// So may all code before it, if the change shrinks a section in front of the code.
static bool has_telling_run(const struct evidence *e) {
    uint32_t outer_run = larger(e->first_bad_run, e->final_bad_run);
    return (e->longest_bad_run >= SHORTEST_TELLING_RUN && is_unlikely_run(e, e->longest_bad_run, e->callers)) ||
           (outer_run >= SHORTEST_TELLING_OUTER_RUN && is_unlikely_run(e, outer_run, 1));
}

static bool has_too_many_bad_callers(const struct evidence *e) {
    if (e->calls_are_stated)  // Clang leaves out many calls of C++.
        return 2 * e->bad_callers > e->callers;
    return e->bad_callers >= 2 ? 4 * e->bad_callers > e->callers : e->bad_callers && e->callers <= 2;
}

// Only hand-written code fails in the build that ran, so one address tells, unless callers speak for the build.
static bool has_too_many_bad_addresses(const struct evidence *e) {
    return e->bad_addresses > e->addresses / ADDRESSES_PER_ODDITY &&
           (e->bad_callers || (e->callers < AMPLE_CALLERS && !e->bad_addresses_may_be_calls));
}

bool evidence_refutes(const struct evidence *e) {
    return has_too_many_bad_callers(e) || has_telling_run(e) || has_too_many_bad_addresses(e) ||
           (e->bad_calls >= 2 && 5 * e->bad_calls > e->calls) || (e->bad_names >= 2 && 4 * e->bad_names > e->names);
}

bool evidence_supports(const struct evidence *e, uint32_t callers_needed) {
    uint32_t callers = e->callers - e->bad_callers, calls = e->calls - e->bad_calls;
    return !evidence_refutes(e) &&
           (callers + (calls + 1) / 2 >= callers_needed || e->names - e->bad_names >= ENOUGH_NAMES ||
            (e->bad_if_moved >= ENOUGH_BAD_IF_MOVED && !evidence_failures(e)));
}
