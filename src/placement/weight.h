// placement/weight.h: the counts that the tests of a trial give, and how much they weigh.
// The thresholds rest on the error rates in docs/mappings.md: measure those again after changing one.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    ENOUGH_CALLERS = 3,  // A wrong address follows a call about once in thirty times.
    AMPLE_CALLERS = 8,   // Enough to outweigh a layout that is off, or a search among thousands of slides.
};

// Each pair counts distinct things that could be tested, and those that failed.
struct evidence {
    uint32_t callers, bad_callers;          // Return addresses, which must follow a call.
    uint32_t longest_bad_run;               // Of those, by address. A stale build fails from its first change on.
    uint32_t first_bad_run, final_bad_run;  // The runs from the lowest on, and up to the highest.
    uint32_t calls, bad_calls;              // Direct calls, which must lead to the function of the next frame.
    uint32_t names, bad_names;              // Names that the profile has already.
    uint32_t addresses, bad_addresses;      // The rest, which must not lie in padding or inside a call instruction.
    bool bad_addresses_may_be_calls;        // Callers that became leaves could explain those failures.
    uint32_t bad_if_moved;                  // How many of those would fail if the code had moved a little.
    bool calls_are_stated;                  // The calls are known only from DWARF, which leaves some out.
};

void evidence_add(struct evidence *sum, const struct evidence *more);
uint32_t evidence_failures(const struct evidence *evidence);
// Whether it has more failures than the build that ran would have.
bool evidence_refutes(const struct evidence *evidence);
// Whether it does not, and is worth as much as so many return addresses that follow a call.
bool evidence_supports(const struct evidence *evidence, uint32_t callers_needed);
